#include "timesync/series.h"

#include <math.h>

#include "base/array.h"

#define MAX_SAMPLES_IN_FILE (1U << 18)
/* Clocks that are not broken differ in rate by far less. */
#define MOST_DRIFT 0.005
/* What rounding between ticks and nanoseconds does to an offset. */
#define ROUNDING 4
/* In nanoseconds or ticks. Over a longer time a rate may change, as NTP steers it. */
#define STEADY_SPAN UINT64_C(16000000000)
#define FORECAST_SPAN UINT64_C(4000000000)
#define LARGEST 0x1p62

static double span(const struct tc_shift_sample *from, const struct tc_shift_sample *to)
{
	return (double)(to->time - from->time);
}

static double change(const struct tc_shift_sample *from, const struct tc_shift_sample *to)
{
	return (double)(int64_t)((uint64_t)to->offset - (uint64_t)from->offset);
}

static uint64_t to_error(double value)
{
	return (uint64_t)TC_MIN(value, LARGEST);
}

/* The part of the change that neither this DRIFT nor the samples' errors explain. */
static double excess(const struct tc_shift_sample *from, const struct tc_shift_sample *to,
		     double drift)
{
	return fabs(change(from, to) - drift * span(from, to)) - (double)from->error -
	       (double)to->error - ROUNDING;
}

static bool is_jump(const struct tc_shift_sample *from, const struct tc_shift_sample *to)
{
	return excess(from, to, 0) > MOST_DRIFT * span(from, to);
}

static double mean_drift(const struct tc_shift_series *series)
{
	double changed = 0, spanned = 1;

	for (size_t i = 1; i < series->count; i++) {
		const struct tc_shift_sample *to = &series->items[i];

		if (!to->ends_step && !is_jump(to - 1, to)) {
			changed += change(to - 1, to);
			spanned += span(to - 1, to);
		}
	}
	return TC_MAX(-MOST_DRIFT, TC_MIN(changed / spanned, MOST_DRIFT));
}

static struct tc_shift_sample forecast(const struct tc_shift_series *series, uint64_t time)
{
	struct tc_shift_sample sample = series->items[series->count - 1];
	const int64_t drifted = (int64_t)(mean_drift(series) * (double)(time - sample.time));

	sample.time = time;
	sample.offset = (int64_t)((uint64_t)sample.offset + (uint64_t)drifted);
	sample.ends_step = false;
	return sample;
}

struct tc_shift_sample tc_series_forecast(const struct tc_shift_series *series)
{
	const uint64_t last = series->items[series->count - 1].time;

	return forecast(series, last + TC_MIN(FORECAST_SPAN, UINT64_MAX - last));
}

/* How far MIDDLE lies from the line through its neighbours. */
static double deviation(const struct tc_shift_sample *before, const struct tc_shift_sample *middle,
			const struct tc_shift_sample *after)
{
	return fabs(change(before, after) * span(before, middle) / span(before, after) -
		    change(before, middle));
}

static bool is_part_of_step(const struct tc_shift_sample *sample,
			    const struct tc_shift_sample *next)
{
	return sample->ends_step || next->ends_step || sample->scaling != next->scaling;
}

/* A sample from a busy moment only adds noise, if two better ones around it agree with it. */
static bool is_superseded(const struct tc_shift_sample *middle, const struct tc_shift_sample *after)
{
	const struct tc_shift_sample *before = middle - 1;

	if (is_part_of_step(middle, after) || middle->error < TC_MAX(before->error, after->error) ||
	    deviation(before, middle, after) > (double)middle->error + ROUNDING)
		return false;
	return after->time - before->time <= STEADY_SPAN || fabs(change(before, after)) <= ROUNDING;
}

/* Of every second sample, drops those within TOLERANCE of their neighbours' line. */
static void thin(struct tc_shift_series *series, double tolerance)
{
	struct tc_shift_sample *items = series->items;
	size_t kept = 1;

	for (size_t i = 1; i < series->count; i++) {
		if (i % 2 && i + 1 < series->count) {
			const double distance = deviation(&items[i - 1], &items[i], &items[i + 1]);

			if (distance <= tolerance) {
				items[i + 1].error =
					TC_MAX(items[i + 1].error,
					       to_error(distance + (double)items[i].error));
				continue;
			}
		}
		items[kept++] = items[i];
	}
	series->count = kept;
}

static int append(struct tc_shift_series *series, struct tc_shift_sample sample, uint32_t cpus,
		  struct tc_error *err)
{
	const size_t most = MAX_SAMPLES_IN_FILE / cpus;
	struct tc_shift_sample *added;

	while (series->count > 1 && is_superseded(&series->items[series->count - 1], &sample))
		series->count--;
	if (series->count >= most)
		for (int bits = 0; series->count > most / 4 * 3; bits++)
			thin(series, ldexp(1, bits));
	added = TC_PUSH(series);
	if (!added)
		return tc_fail_memory(err);
	*added = sample;
	return 0;
}

/*
 * The guest time between the two at which the offset jumped, or 0 if it did not, or is unknown.
 * A pause makes a guest's clock lose. One that gained may have leapt at any time, or run fast.
 */
static uint64_t find_step(const struct tc_shift_sample *last, const struct tc_shift_sample *next,
			  uint64_t resumed_at)
{
	if (!is_jump(last, next) || change(last, next) < 0)
		return 0;
	return resumed_at > last->time + 1 && resumed_at < next->time ? resumed_at : 0;
}

int tc_series_add(struct tc_shift_series *series, struct tc_shift_sample sample,
		  uint64_t resumed_at, uint32_t cpus, struct tc_error *err)
{
	struct tc_shift_sample stepped, *last;

	series->measured++;
	sample.error = to_error((double)sample.error);
	if (!series->count)
		return append(series, sample, cpus, err);
	last = &series->items[series->count - 1];
	/* A clock that was set back shows some times twice, which no offset can tell apart. */
	if (sample.time <= last->time) {
		last->error = TC_MAX(last->error, to_error(fabs(change(last, &sample))));
		return 0;
	}
	stepped = sample;
	stepped.time = find_step(last, &sample, resumed_at);
	stepped.ends_step = true;
	if (stepped.time && (append(series, forecast(series, stepped.time - 1), cpus, err) ||
			     append(series, stepped, cpus, err)))
		return -1;
	return append(series, sample, cpus, err);
}

/* A step counts in full: the guest had gone on for an unknown time when it gave sign of that. */
uint64_t tc_series_error(const struct tc_shift_series *series)
{
	const double drift = mean_drift(series);
	double worst = 0;

	for (size_t i = 0; i < series->count; i++) {
		const struct tc_shift_sample *to = &series->items[i];
		const double unexplained = i ? excess(to - 1, to, drift) : 0;
		double error = (double)to->error;

		if (unexplained > 0)
			error = unexplained + 2 * (error + (double)to[-1].error);
		worst = TC_MAX(worst, error);
	}
	return to_error(worst);
}
