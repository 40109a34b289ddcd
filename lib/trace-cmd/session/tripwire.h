/*
 * Has the kernel measure every wake-up, system call or function call, and tell of those that take
 * too long. Histogram triggers in an instance of our own do that, and fire a synthetic event.
 */
#pragma once

#include "kernel/journal.h"

enum tc_tripwire_kind {
	TC_TRIPWIRE_NONE,
	TC_TRIPWIRE_WAKEUP,
	TC_TRIPWIRE_SYSCALL,
	TC_TRIPWIRE_FUNCTION,
};

struct tc_tripwire_plan {
	enum tc_tripwire_kind kind;
	/* A pattern for the task's name or NULL, a filter on raw_syscalls, or the function. */
	const char *subject;
	uint64_t threshold;
};

/* The zero value is a closed one. */
struct tc_tripwire {
	struct tc_tripwire_plan plan;
	const struct tc_log *log;
	struct tc_journal *journal;
	char name[32]; /* of the instance, the synthetic event and the probes' group */

	/*
	 * A histogram never drops a pid, so new ones take over before it is full. The old ones stay
	 * for a while, for what had begun by then.
	 */
	struct tc_journal *tables, *old_tables;
	unsigned generation;
	uint64_t table_size;
	uint64_t renewed_at, settled_at, forks_then;
};

/* Close it after a failure too. */
int tc_tripwire_open(struct tc_tripwire *wire, const struct tc_tracefs *fs,
		     const struct tc_tripwire_plan *plan, const struct tc_log *log,
		     struct tc_error *err);
int tc_tripwire_close(struct tc_tripwire *wire, struct tc_error *err);

int tc_tripwire_set_threshold(struct tc_tripwire *wire, uint64_t threshold, struct tc_error *err);

#define TC_TRIPWIRE_TEND_MS 250
/* Call it that often. Returns 1 if a firing may have been missed, 0 if not, or -1. */
int tc_tripwire_tend(struct tc_tripwire *wire, struct tc_error *err);

/*
 * The longest time in TEXT, which is from the instance's trace_pipe. Those that began before the
 * tables last changed may be false, and are left out.
 */
uint64_t tc_tripwire_longest(const struct tc_tripwire *wire, const char *text);
