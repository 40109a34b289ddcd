/* The samples that move a guest's times to its host's clock: the option TIME_SHIFT. */
#pragma once

#include "base/metadata.h"

/* host time = ((guest time * scaling) >> fraction_bits) + offset */
struct tc_shift_sample {
	uint64_t time; /* the guest's */
	int64_t offset;
	uint64_t scaling;
	uint64_t fraction_bits;
	uint64_t error; /* the most that the offset may be off, if known; it is not stored */
};

/* In order of time. The zero value is an empty one; free `items`. */
struct tc_shift_series {
	struct tc_shift_sample *items;
	size_t count, capacity;
};

/*
 * The option has room for only so many on each of CPUS, so a full series first loses every second.
 */
int tc_shift_add(struct tc_shift_series *series, struct tc_shift_sample sample, uint32_t cpus,
		 struct tc_error *err);
/*
 * Takes one round's sample of each CPU, whose time is 0 if it has none. Each becomes the tightest
 * that agrees with it, so that errors of measurement cannot reorder the guest's own events.
 */
void tc_shift_unify(struct tc_shift_sample *samples, size_t count);

struct tc_shift {
	uint64_t host_trace_id; /* 0 if there is none */
	bool interpolate;
	const struct tc_shift_series *series;
	size_t series_count; /* one for each of the guest's CPUs, or one for all */
};

/* Replaces the option in the guest's metadata, whose `cpus` is set. */
int tc_shift_store(const struct tc_shift *shift, struct tc_metadata *meta, struct tc_error *err);
/* Logs how exact it is, if it has any sample. CLOCK is the name of the host's. */
void tc_shift_describe(const struct tc_shift *shift, const char *clock, const struct tc_log *log);
