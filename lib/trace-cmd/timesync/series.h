/* The offset from one clock of a guest to its host's, over time. Readers interpolate it. */
#pragma once

#include "base/error.h"

/* host time = ((guest time * scaling) >> fraction_bits) + offset */
struct tc_shift_sample {
	uint64_t time; /* the guest's */
	int64_t offset;
	uint64_t scaling;
	uint64_t fraction_bits;
	uint64_t error; /* the most that the offset may be off */
	bool ends_step; /* the offset jumped just before this time */
};

/* In order of time. The zero value is an empty one; free `items`. */
struct tc_shift_series {
	struct tc_shift_sample *items;
	size_t count, capacity;
	size_t measured; /* samples that were offered; those that add nothing are not kept */
};

/*
 * RESUMED_AT, if not 0, is a guest time at which the guest may have gone on after a pause: a jump
 * in the offset is put there. A file has room for only so many samples on each of its CPUS, so a
 * full series drops those that matter least.
 */
int tc_series_add(struct tc_shift_series *series, struct tc_shift_sample sample,
		  uint64_t resumed_at, uint32_t cpus, struct tc_error *err);

/* The most that an interpolated offset may be off, with any jump. */
uint64_t tc_series_error(const struct tc_shift_series *series);
/* Where the usual drift leads from the last sample. The series is not empty. */
struct tc_shift_sample tc_series_forecast(const struct tc_shift_series *series);
