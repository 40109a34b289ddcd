#include "remote/host_clock.h"

#include <inttypes.h>

#include "remote/parcel.h"

/* The option repeats the series for each CPU. */
#define MAX_SAMPLES_IN_OPTION (1U << 18)

int tc_host_clock_open(struct tc_host_clock *clock, const char *wanted, const char *guest_clock,
		       struct tc_error *err)
{
	/* Without the right to read tracefs, this is the clock that the host's trace can be given.
	 */
	if (tc_now_open(&clock->now, wanted, err) && tc_now_open(&clock->now, "mono", err))
		return -1;
	if (tc_now_comparable(guest_clock, clock->now.name))
		return 0;
	tc_error_set(err, EINVAL, "the guest's clock %s cannot be moved to the host's clock %s",
		     guest_clock, clock->now.name);
	tc_now_close(&clock->now);
	return -1;
}

void tc_host_clock_close(struct tc_host_clock *clock)
{
	tc_now_close(&clock->now);
	free(clock->samples.items);
}

static int answer_probe(const struct tc_host_clock *clock, struct tc_channel *channel,
			struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf reply = { 0 };
	uint64_t time;

	if (tc_now_read(&clock->now, &time, err))
		return -1;
	tc_add_be64(&reply, time);
	return tc_channel_send_parcel(channel, TC_PARCEL_CLOCK_REPLY, &reply, err);
}

static int keep_sample(struct tc_host_clock *clock, struct tc_cursor *payload, uint32_t cpus,
		       const struct tc_log *log, struct tc_error *err)
{
	struct tc_shift_sample sample = { .time = tc_cursor_u64(payload), .scaling = 1 };
	struct tc_error changed;
	uint64_t error;

	sample.offset = (int64_t)tc_cursor_u64(payload);
	error = tc_cursor_u64(payload);
	if (tc_wire_check(payload, "a clock sample", err))
		return -1;
	if (tc_now_check(&clock->now, &changed)) {
		tc_warn(log, "a clock sample is left out: on the host, %s", changed.message);
		return 0;
	}
	clock->worst_error = TC_MAX(clock->worst_error, error);
	return tc_shift_add(&clock->samples, sample, MAX_SAMPLES_IN_OPTION / cpus, err);
}

int tc_host_clock_take(struct tc_host_clock *clock, struct tc_channel *channel,
		       struct tc_message *message, uint32_t cpus, const struct tc_log *log,
		       struct tc_error *err)
{
	const uint32_t kind = clock->now.name[0] ? tc_parcel_kind(message) : 0;

	if (kind == TC_PARCEL_CLOCK_PROBE)
		return answer_probe(clock, channel, err) ? -1 : 1;
	if (kind == TC_PARCEL_CLOCK_SAMPLE)
		return keep_sample(clock, &message->rest, cpus, log, err) ? -1 : 1;
	return 0;
}

int tc_host_clock_store(const struct tc_host_clock *clock, struct tc_metadata *meta,
			struct tc_error *err)
{
	const struct tc_shift shift = { .interpolate = true,
					.series = &clock->samples,
					.series_count = 1 };

	return clock->samples.count ? tc_shift_store(&shift, meta, err) : 0;
}

void tc_host_clock_describe(const struct tc_host_clock *clock, const struct tc_log *log)
{
	if (clock->samples.count)
		tc_log(log, TC_LOG_INFO,
		       "times are on the host's clock %s, from %zu sample%s, each within %" PRIu64
		       " %s",
		       clock->now.name, clock->samples.count, clock->samples.count == 1 ? "" : "s",
		       clock->worst_error,
		       tc_now_comparable(clock->now.name, "mono") ? "ns" : "ticks");
}
