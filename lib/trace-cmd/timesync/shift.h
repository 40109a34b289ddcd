/* The options that move a guest's times to its host's clock: TIME_SHIFT, and its bound. */
#pragma once

#include "base/metadata.h"
#include "kernel/tsc.h"
#include "timesync/series.h"

/*
 * Takes one round's sample of each CPU, whose time is 0 if it has none. Each becomes the tightest
 * that agrees with it, so that errors of measurement cannot reorder the guest's own events.
 */
void tc_shift_unify(struct tc_shift_sample *samples, size_t count);

struct tc_shift {
	uint64_t host_trace_id; /* 0 if there is none */
	bool interpolate;
	const struct tc_shift_series *series; /* none is empty */
	size_t series_count;		      /* one for each of the guest's CPUs, or one for all */
	/* The host's. Without a clock no bound is stored. */
	const char *clock, *boot_id;
};

/* Replaces the options in the guest's metadata, whose `cpus` is set. */
int tc_shift_store(const struct tc_shift *shift, struct tc_metadata *meta, struct tc_error *err);
/* Logs how exact it is, if it has any sample. RATE leads from its unit to the one shown. */
void tc_shift_describe(const struct tc_shift *shift, const char *clock,
		       const struct tc_tick_rate *rate, const struct tc_log *log);
