/*
 * Notices when someone empties or swaps a buffer that is being recorded. The kernel then forgets
 * the unread events without counting them, and starts its statistics again.
 */
#pragma once

#include "kernel/tracefs.h"

#define TC_EVERY_CPU UINT32_MAX

/* A control file whose writing has that effect. */
struct tc_erasing_file {
	int watch;     /* -1 for set_event, which stands for the removal of a module's events */
	size_t length; /* of that file, at the latest look */
	size_t buffer;
	const char *instance;
	uint32_t cpu; /* or TC_EVERY_CPU */
	const char *name;
	uint64_t writes;
};

struct tc_erasures {
	int fd; /* readable after such a write, or -1 */
	TC_ARRAY(struct tc_erasing_file) files;
};

/* INSTANCE is lent. Files that the kernel lacks, or has no watch left for, are passed over. */
int tc_erasures_watch(struct tc_erasures *erasures, const struct tc_tracefs *fs, size_t buffer,
		      const char *instance, uint32_t cpus, struct tc_error *err);
void tc_erasures_close(struct tc_erasures *erasures);

/* Counts the writes since the last call, and warns of each file's first. Tells if there was any. */
bool tc_erasures_attend(struct tc_erasures *erasures, const struct tc_log *log);
/* After a module has come or gone. The kernel empties a buffer in which its events were on. */
void tc_erasures_note_modules(struct tc_erasures *erasures, const struct tc_tracefs *fs,
			      const struct tc_log *log);
/* How often this CPU's events were erased. */
uint64_t tc_erasures_count(const struct tc_erasures *erasures, size_t buffer, uint32_t cpu);
/* For when a file has taken the counts so far. */
void tc_erasures_restart(struct tc_erasures *erasures);
