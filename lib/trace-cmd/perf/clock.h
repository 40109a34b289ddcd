/* Puts the times of perf's records on a trace clock. */
#pragma once

#include <time.h>

#include "base/error.h"

/* perf's own clock, which is the trace clocks "perf" and "global". */
#define TC_PERF_CLOCK ((clockid_t)-1)

struct tc_perf_clock {
	clockid_t id; /* the one to ask perf for */
	/*
	 * perf cannot count ticks of the TSC, so they are read off a line through two moments. Nor
	 * can it read every clock in an interrupt: those that are `shifted` run like `id`.
	 */
	bool in_ticks;
	clockid_t shifted; /* or 0 */
	uint64_t first_ns, first_ticks, last_ns, last_ticks;
	double ticks_per_ns;
};

/* Fails if perf has nothing that keeps step with the trace clock NAME. */
int tc_perf_clock_choose(struct tc_perf_clock *clock, const char *name, struct tc_error *err);
/* Call it before each batch of records. */
void tc_perf_clock_compare(struct tc_perf_clock *clock);
uint64_t tc_perf_clock_convert(const struct tc_perf_clock *clock, uint64_t time);
