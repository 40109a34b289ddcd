/* Counts and times of system calls, and their table. */
#pragma once

#include "base/map.h"
#include "syscalls/calls.h"

/* Those of one thread, or of all. The zero value is an empty one. */
struct tc_call_counts {
	uint64_t events;
	uint64_t major_faults, minor_faults;
	uint64_t runtime;
	struct tc_map calls;
};

void tc_call_counts_free(struct tc_call_counts *tally);
/* CODE is an errno value, or 0. False when memory runs out. */
bool tc_call_counts_add(struct tc_call_counts *tally, const struct tc_call *call, uint64_t duration,
			int code);

/* Appends what follows the thread's name: the counts, then a row for each call. */
void tc_call_counts_describe(const struct tc_call_counts *tally, uint64_t all_events, bool by_errno,
			     struct tc_buf *out);
