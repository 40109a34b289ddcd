#include "timesync/shift.h"

#include <inttypes.h>

#include "base/bytes.h"
#include "timesync/now.h"

#define MAX_SAMPLES_IN_OPTION (1U << 18)

int tc_shift_add(struct tc_shift_series *series, struct tc_shift_sample sample, uint32_t cpus,
		 struct tc_error *err)
{
	struct tc_shift_sample *added;

	if (series->count >= MAX_SAMPLES_IN_OPTION / cpus) {
		series->count = (series->count + 1) / 2;
		for (size_t i = 0; i < series->count; i++)
			series->items[i] = series->items[2 * i];
	}
	added = TC_PUSH(series);
	if (!added)
		return tc_fail_memory(err);
	*added = sample;
	return 0;
}

static bool agree(const struct tc_shift_sample *a, const struct tc_shift_sample *b)
{
	const uint64_t distance =
		(uint64_t)TC_MAX(a->offset, b->offset) - (uint64_t)TC_MIN(a->offset, b->offset);

	return distance <= a->error + b->error && a->scaling == b->scaling;
}

void tc_shift_unify(struct tc_shift_sample *samples, size_t count)
{
	for (struct tc_shift_sample *own = samples; own < samples + count; own++) {
		const struct tc_shift_sample *tightest = NULL;

		for (const struct tc_shift_sample *other = samples; other < samples + count;
		     other++)
			if (other->time && (!own->time || agree(own, other)) &&
			    (!tightest || other->error < tightest->error))
				tightest = other;
		if (tightest)
			*own = *tightest;
	}
}

static void add_column(const struct tc_shift_series *series, size_t member, bool big_endian,
		       struct tc_buf *out)
{
	for (size_t i = 0; i < series->count; i++)
		tc_buf_add_integer(
			out,
			tc_load64((const char *)&series->items[i] + member, TC_HOST_BIG_ENDIAN), 8,
			big_endian);
}

static const struct tc_shift_series *series_of(const struct tc_shift *shift, uint32_t cpu)
{
	return &shift->series[TC_MIN(cpu, shift->series_count - 1)];
}

int tc_shift_store(const struct tc_shift *shift, struct tc_metadata *meta, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf out = { 0 };
	const bool order = meta->big_endian;

	tc_buf_add_integer(&out, shift->host_trace_id, 8, order);
	tc_buf_add_integer(&out, shift->interpolate, 4, order);
	tc_buf_add_integer(&out, meta->cpus, 4, order);
	for (uint32_t cpu = 0; cpu < meta->cpus; cpu++) {
		const struct tc_shift_series *series = series_of(shift, cpu);

		tc_buf_add_integer(&out, series->count, 4, order);
		add_column(series, offsetof(struct tc_shift_sample, time), order, &out);
		add_column(series, offsetof(struct tc_shift_sample, offset), order, &out);
		add_column(series, offsetof(struct tc_shift_sample, scaling), order, &out);
	}
	for (uint32_t cpu = 0; cpu < meta->cpus; cpu++)
		add_column(series_of(shift, cpu), offsetof(struct tc_shift_sample, fraction_bits),
			   order, &out);
	if (tc_buf_check(&out, err))
		return -1;
	tc_metadata_remove_options(meta, TC_OPTION_TIME_SHIFT);
	return tc_metadata_add_option(meta, TC_OPTION_TIME_SHIFT, out.data, out.size, err);
}

void tc_shift_describe(const struct tc_shift *shift, const char *clock, const struct tc_log *log)
{
	const size_t count = shift->series->count;
	uint64_t worst_error = 0;

	for (size_t cpu = 0; cpu < shift->series_count; cpu++)
		for (size_t i = 0; i < shift->series[cpu].count; i++)
			worst_error = TC_MAX(worst_error, shift->series[cpu].items[i].error);
	if (count)
		tc_log(log, TC_LOG_INFO,
		       "times are on the host's clock %s, from %zu sample%s, each within %" PRIu64
		       " %s",
		       clock, count, count == 1 ? "" : "s", worst_error,
		       tc_now_comparable(clock, "mono") ? "ns" : "ticks");
}
