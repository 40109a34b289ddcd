/* What a reader needs to turn the trace clock into nanoseconds and dates. */
#pragma once

#include "base/metadata.h"
#include "kernel/tracefs.h"
#include "kernel/tsc.h"
#include "session/plan.h"

/* The rate of the x86-tsc clock: the kernel's or, in a KVM guest, a measured one. */
int tc_clock_tsc_rate(struct tc_tick_rate *rate, struct tc_error *err);
/* Replaces the option TSC2NSEC. A multiplier of 0 stands for its absence, in both. */
int tc_clock_store_rate(const struct tc_tick_rate *rate, struct tc_metadata *meta,
			struct tc_error *err);
struct tc_tick_rate tc_clock_rate_of(const struct tc_metadata *meta);

/* Refuses, before anything is changed, a --date that the clock asked for cannot give. */
int tc_clock_check(const struct tc_plan *plan, struct tc_error *err);

/* Measures the distance from the clock of INSTANCE to the time of day, and stores it. */
int tc_clock_store_date(const struct tc_tracefs *fs, const char *instance,
			const struct tc_tick_rate *rate, struct tc_metadata *meta,
			struct tc_error *err);
