/* A kernel, a module or a program, with all that can be learned about it. */
#pragma once

#include <sys/types.h>

#include "debuginfo/btf.h"
#include "debuginfo/dwarf.h"
#include "debuginfo/locate.h"
#include "probe_events/spec.h"

#define TC_PROBE_DEFAULT_LIMIT 128

/* The zero value asks for the running kernel. Strings are lent. */
struct tc_probe_options {
	struct tc_probe_subject subject; /* of a probe that names none itself */
	const char *source_folder;
	const char *debug_root;
	pid_t namespace_of; /* programs are looked up in this process's file system */
	size_t max_places;  /* of one probe */
	bool no_inlines;
	bool for_this_kernel; /* the probes are to be added here, so files must match what runs */
	const struct tc_log *log;
};

struct tc_probe_target {
	const struct tc_probe_options *options;
	char *key;
	char *program; /* its absolute path; NULL for a kernel or a module */
	char *module;
	struct tc_build_id build_id;
	uint16_t machine;
	uint8_t address_size;
	bool big_endian;
	const struct tc_symtab *symbols;
	bool addresses_hidden;	/* from this user: those in `symbols` only tell them apart */
	struct tc_dwarf *dwarf; /* or NULL */

	struct tc_elf *code, *debug; /* either may be NULL */
	struct tc_symtab kallsyms;
	struct btf *btf, *kernel_btf;
};

/* Opens each target once. */
struct tc_probe_targets {
	struct tc_probe_options options;
	TC_ARRAY(struct tc_probe_target *) open;
};

#define TC_AUTO_TARGETS TC_AUTO(tc_probe_targets_free)

/* Each lends the target. The second takes the subject of the options for an empty SUBJECT. */
struct tc_probe_target *tc_probe_target_open(struct tc_probe_targets *targets,
					     const struct tc_probe_subject *subject,
					     struct tc_error *err);
struct tc_probe_target *tc_probe_target_get(struct tc_probe_targets *targets,
					    const struct tc_probe_subject *subject,
					    struct tc_error *err);
void tc_probe_targets_free(struct tc_probe_targets *targets);

/* For messages. */
const char *tc_probe_target_name(const struct tc_probe_target *target);
size_t tc_probe_target_limit(const struct tc_probe_target *target);
struct tc_debug_search tc_probe_target_search(const struct tc_probe_target *target);
/* Whether SYMBOL is a function of the target itself: kallsyms also lists those of every module. */
bool tc_probe_target_has(const struct tc_probe_target *target,
			 const struct tc_symtab_entry *symbol);
/* As tc_btf_function. */
int tc_probe_target_prototype(struct tc_probe_target *target, const char *function,
			      struct tc_variables *parameters, struct tc_type *result,
			      struct tc_error *err);

/* Sets the hint of ERR to how the target's DWARF can be had, and returns -1. */
int tc_probe_hint_debug_info(const struct tc_probe_target *target, struct tc_error *err);
/* Fails, saying that WHAT needs it, unless the target has DWARF. */
int tc_probe_require_dwarf(const struct tc_probe_target *target, const char *what,
			   struct tc_error *err);
