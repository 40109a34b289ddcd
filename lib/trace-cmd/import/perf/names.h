/*
 * Names for the addresses in a perf.data, which has none of its own. A file on this machine is
 * used only if it is known to be the one that was mapped.
 */
#pragma once

#include "debuginfo/elf.h"
#include "event/symbols.h"
#include "import/builder.h"
#include "import/perf/records.h"
#include "symbols/space.h"

struct tc_perf_mapping {
	int32_t pid, tid;
	uint64_t start, size, offset;
	uint64_t inode; /* 0 if the record does not say */
	struct tc_build_id build_id;
	bool executable, of_kernel;
	const char *path; /* lent by the record */
};

/* Of PERF_RECORD_MMAP or PERF_RECORD_MMAP2. False if it is too short. */
bool tc_perf_mapping_parse(const struct tc_perf_record *record, struct tc_perf_mapping *mapping);

struct tc_perf_place {
	const char *symbol; /* "" if it is not known */
	const char *object; /* the same */
	uint64_t offset;    /* from the symbol, or else in the object, or else the address */
	uint64_t object_offset;
	uint64_t frame; /* what stands for it in a call chain */
	bool executable;
};

struct tc_perf_names {
	struct tc_import *import;
	const struct tc_perf_file *file;
	struct tc_map build_ids; /* by the hash of a path */
	struct tc_objects objects;
	struct tc_map programs;	 /* by object */
	struct tc_map processes; /* by pid */
	size_t mapping_count, open_count;
	struct tc_strings missing; /* programs that were needed, and are not here */

	struct tc_space kernel_space;
	struct tc_perf_mapping kernel;
	struct tc_buf kallsyms;
	struct tc_symbols *kernel_symbols;
	struct tc_map kernel_places; /* by address */
	bool met_kernel;	     /* an address of the kernel's was asked for */
};

/* Fills the zeroed NAMES. Failures go to IMPORT, here and below. */
void tc_perf_names_start(struct tc_perf_names *names, struct tc_import *import,
			 const struct tc_perf_file *file);
void tc_perf_names_free(struct tc_perf_names *names);

void tc_perf_names_map(struct tc_perf_names *names, const struct tc_perf_mapping *mapping);
/* PARENT is PID for a new thread, and -1 for a process whose mappings will all be told. */
void tc_perf_names_fork(struct tc_perf_names *names, int32_t pid, int32_t parent);
void tc_perf_names_exit(struct tc_perf_names *names, int32_t pid);

/* The strings are lent until NAMES is freed. */
struct tc_perf_place tc_perf_user_place(struct tc_perf_names *names, int32_t pid, uint64_t address);

/* What the file's table says of PATH; "" if nothing. */
struct tc_build_id tc_perf_build_id(const struct tc_perf_names *names, const char *path);
/* Gives the path of FILE in perf's cache of build ids. False if there can be none. */
bool tc_perf_cached_file(const struct tc_build_id *id, const char *file, struct tc_buf *path);
bool tc_perf_is_of_this_machine(const struct tc_perf_file *file);

/* kernel.c. Comes after the kernel's mappings. GIVEN is as in struct tc_import_options. */
void tc_perf_load_kernel_symbols(struct tc_perf_names *names, const struct tc_buf *given);
struct tc_perf_place tc_perf_kernel_place(struct tc_perf_names *names, uint64_t address);

/* Notes what had no names, and gives the trace the kernel's symbols. */
void tc_perf_names_end(struct tc_perf_names *names);
