/* What a reader needs to turn the trace clock into nanoseconds and dates. */
#pragma once

#include "base/metadata.h"
#include "kernel/tracefs.h"
#include "session/plan.h"

/* nanoseconds = ticks * multiplier >> shift. A multiplier of 0 stands for no conversion. */
struct tc_tick_rate {
	uint32_t multiplier, shift;
};

/* Asks the kernel for the rate of the x86-tsc clock. */
int tc_clock_tsc_rate(struct tc_tick_rate *rate, struct tc_error *err);
int tc_clock_store_rate(const struct tc_tick_rate *rate, struct tc_metadata *meta,
			struct tc_error *err);

/* Refuses, before anything is changed, a --date that the clock asked for cannot give. */
int tc_clock_check(const struct tc_plan *plan, struct tc_error *err);

/* Measures the distance from the clock of INSTANCE to the time of day, and stores it. */
int tc_clock_store_date(const struct tc_tracefs *fs, const char *instance,
			const struct tc_tick_rate *rate, struct tc_metadata *meta,
			struct tc_error *err);
