/* From the times in a trace's pages to the times that are shown. */
#pragma once

#include "base/metadata.h"

struct tc_trace_options {
	int64_t offset;		   /* added to every time */
	uint64_t ticks_per_second; /* not 0: the times are ticks at this rate */
	bool ignore_date;
	bool raw_times; /* no correction at all */
};

struct tc_clock_sample {
	uint64_t time;
	int64_t offset;
	uint64_t scaling, fraction_bits;
};

/* One CPU's measurements against the peer's clock, in time order. */
struct tc_clock_samples {
	struct tc_clock_sample *items;
	size_t count;
};

/* The corrections, in the order in which they apply. */
struct tc_clock {
	uint64_t peer; /* the trace id of the machine whose clock the samples lead to */
	bool interpolates;
	TC_ARRAY(struct tc_clock_samples) cpus;

	uint64_t ticks_per_second;
	uint32_t tsc_multiplier, tsc_shift;
	uint64_t tsc_offset; /* stored, but by convention not applied */

	uint64_t offset;
	bool has_date;	  /* it leads to the time of day */
	bool is_adjusted; /* by a person, who recorded or reads with an offset or a rate */
};

/* Reads the options of META. One that makes no sense is left out, with a warning. */
struct tc_clock *tc_clock_new(const struct tc_metadata *meta,
			      const struct tc_trace_options *options, const struct tc_log *log,
			      struct tc_error *err);
void tc_clock_free(struct tc_clock *clock);

/* Whether a buffer that ran on the trace clock NAME has its times shown in nanoseconds. */
bool tc_clock_gives_nanoseconds(const struct tc_clock *clock, const char *name);

static inline bool tc_clock_only_adds(const struct tc_clock *clock)
{
	return !clock->cpus.count && !clock->ticks_per_second && !clock->tsc_multiplier &&
	       (int64_t)clock->offset >= 0;
}

/* (A * B) >> SHIFT, through 128 bits. */
uint64_t tc_multiply_shift(uint64_t a, uint64_t b, uint64_t shift);
/* From the clock's ticks to the unit that is shown. */
uint64_t tc_clock_convert(const struct tc_clock *clock, uint64_t ticks);
uint64_t tc_clock_correct(const struct tc_clock *clock, uint32_t cpu, uint64_t time);
