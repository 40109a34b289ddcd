#include "timesync/shift.h"

#include <inttypes.h>

#include "base/bytes.h"
#include "base/guest.h"
#include "timesync/now.h"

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

static const struct tc_shift_series *series_of(const struct tc_shift *shift, uint32_t cpu)
{
	return &shift->series[TC_MIN(cpu, shift->series_count - 1)];
}

/*
 * Readers extend the line through the last two samples, which a step or noise may have tilted. A
 * forecast at the end keeps the last events of a guest that crashed in their place.
 */
static bool needs_forecast(const struct tc_shift *shift, const struct tc_shift_series *series)
{
	return shift->interpolate && series->count > 1;
}

static void add_member(const struct tc_shift_sample *sample, size_t member, bool big_endian,
		       struct tc_buf *out)
{
	tc_buf_add_integer(out, tc_load64((const char *)sample + member, TC_HOST_BIG_ENDIAN), 8,
			   big_endian);
}

static void add_column(const struct tc_shift *shift, uint32_t cpu, size_t member, bool big_endian,
		       struct tc_buf *out)
{
	const struct tc_shift_series *series = series_of(shift, cpu);

	for (size_t i = 0; i < series->count; i++)
		add_member(&series->items[i], member, big_endian, out);
	if (needs_forecast(shift, series)) {
		const struct tc_shift_sample forecast = tc_series_forecast(series);

		add_member(&forecast, member, big_endian, out);
	}
}

static uint64_t worst_error(const struct tc_shift *shift)
{
	uint64_t worst = 0;

	for (size_t i = 0; i < shift->series_count; i++)
		worst = TC_MAX(worst, tc_series_error(&shift->series[i]));
	return worst;
}

int tc_shift_store(const struct tc_shift *shift, struct tc_metadata *meta, struct tc_error *err)
{
	const struct tc_shift_bound bound = { worst_error(shift), shift->clock,
					      shift->boot_id ?: "" };
	TC_AUTO_BUF struct tc_buf out = { 0 };
	const bool order = meta->big_endian;

	tc_buf_add_integer(&out, shift->host_trace_id, 8, order);
	tc_buf_add_integer(&out, shift->interpolate, 4, order);
	tc_buf_add_integer(&out, meta->cpus, 4, order);
	for (uint32_t cpu = 0; cpu < meta->cpus; cpu++) {
		const struct tc_shift_series *series = series_of(shift, cpu);

		tc_buf_add_integer(&out, series->count + needs_forecast(shift, series), 4, order);
		add_column(shift, cpu, offsetof(struct tc_shift_sample, time), order, &out);
		add_column(shift, cpu, offsetof(struct tc_shift_sample, offset), order, &out);
		add_column(shift, cpu, offsetof(struct tc_shift_sample, scaling), order, &out);
	}
	for (uint32_t cpu = 0; cpu < meta->cpus; cpu++)
		add_column(shift, cpu, offsetof(struct tc_shift_sample, fraction_bits), order,
			   &out);
	tc_metadata_remove_options(meta, TC_OPTION_TIME_SHIFT);
	tc_metadata_remove_options(meta, TC_OPTION_SHIFT_BOUND);
	if (tc_buf_check(&out, err) ||
	    tc_metadata_add_option(meta, TC_OPTION_TIME_SHIFT, out.data, out.size, err))
		return -1;
	return shift->clock ? tc_shift_bound_store(&bound, meta, err) : 0;
}

void tc_shift_describe(const struct tc_shift *shift, const char *clock,
		       const struct tc_tick_rate *rate, const struct tc_log *log)
{
	const size_t count = shift->series->count;
	const uint64_t error = tc_ticks_to_ns(worst_error(shift), rate);

	if (count && !error)
		tc_log(log, TC_LOG_INFO, "times are on the host's clock %s, exactly", clock);
	else if (count)
		tc_log(log, TC_LOG_INFO,
		       "times are on the host's clock %s, from %zu sample%s, each within %" PRIu64
		       " %s",
		       clock, shift->series->measured, shift->series->measured == 1 ? "" : "s",
		       error, tc_now_comparable(clock, "mono") ? "ns" : "ticks");
}
