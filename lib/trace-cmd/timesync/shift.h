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

/* A series that has LIMIT samples, at least 2, first loses every second one. */
int tc_shift_add(struct tc_shift_series *series, struct tc_shift_sample sample, size_t limit,
		 struct tc_error *err);

struct tc_shift {
	uint64_t host_trace_id; /* 0 if there is none */
	bool interpolate;
	const struct tc_shift_series *series;
	size_t series_count; /* one for each of the guest's CPUs, or one for all */
};

/* Replaces the option in the guest's metadata, whose `cpus` is set. */
int tc_shift_store(const struct tc_shift *shift, struct tc_metadata *meta, struct tc_error *err);
