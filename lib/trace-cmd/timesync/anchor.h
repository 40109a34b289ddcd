/* Ties one of this machine's trace clocks to its TSC. */
#pragma once

#include "timesync/now.h"

/* The kernel computes the clocks local, global and perf from the TSC, and shows how. */
struct tc_tsc_formula {
	struct tc_tick_rate rate; /* the kernel's, or else a measured one */
	bool has_zero;
	uint64_t zero; /* the clock's time at tick 0 */
};

/* DEBUGFS is a path to that file system. */
struct tc_tsc_formula tc_tsc_formula(const struct tc_now *now, const char *debugfs);

/* One moment on both. */
struct tc_anchor {
	uint64_t tsc, time;
	uint64_t error; /* of the time; 0 if it was computed and not measured */
};

int tc_anchor_take(const struct tc_now *now, const struct tc_tsc_formula *formula,
		   struct tc_anchor *anchor, struct tc_error *err);
