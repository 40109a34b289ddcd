#include "remote/host_clock.h"

#include <inttypes.h>
#include <math.h>

#include "wire/extension.h"

int tc_host_clock_open(struct tc_host_clock *clock, const char *wanted, const char *guest_clock,
		       struct tc_error *err)
{
	/*
	 * Without the right to read tracefs, this is the clock that the host's trace can be given.
	 */
	if (tc_now_open(&clock->now, TC_TOP, wanted, err) &&
	    tc_now_open(&clock->now, TC_TOP, "mono", err))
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
	return tc_channel_send_extension(channel, TC_EXTENSION_CLOCK_REPLY, &reply, err);
}

/* A sample taken at a busy moment only adds noise, if two better ones around it agree with it. */
static bool is_superseded(const struct tc_shift_sample *before,
			  const struct tc_shift_sample *sample, const struct tc_shift_sample *after)
{
	double share, expected;

	if (sample->error < TC_MAX(before->error, after->error) || after->time <= before->time)
		return false;
	share = (double)(sample->time - before->time) / (double)(after->time - before->time);
	expected = (1 - share) * (double)before->offset + share * (double)after->offset;
	return fabs(expected - (double)sample->offset) <= (double)sample->error;
}

static int keep_sample(struct tc_host_clock *clock, struct tc_cursor *payload, uint32_t cpus,
		       const struct tc_log *log, struct tc_error *err)
{
	struct tc_shift_sample sample = { .time = tc_cursor_u64(payload), .scaling = 1 };
	struct tc_shift_series *kept = &clock->samples;
	struct tc_error changed;

	sample.offset = (int64_t)tc_cursor_u64(payload);
	sample.error = tc_cursor_u64(payload);
	if (tc_wire_check(payload, "a clock sample", err))
		return -1;
	if (tc_now_check(&clock->now, &changed)) {
		tc_warn(log, "a clock sample is left out: on the host, %s", changed.message);
		return 0;
	}
	tc_log(log, TC_LOG_DEBUG,
	       "clock sample at %" PRIu64 ": offset %" PRId64 ", within %" PRIu64, sample.time,
	       sample.offset, sample.error);
	while (kept->count > 1 &&
	       is_superseded(&kept->items[kept->count - 2], &kept->items[kept->count - 1], &sample))
		kept->count--;
	return tc_shift_add(kept, sample, cpus, err);
}

int tc_host_clock_take(struct tc_host_clock *clock, struct tc_channel *channel,
		       struct tc_message *message, uint32_t cpus, const struct tc_log *log,
		       struct tc_error *err)
{
	const uint32_t kind = clock->now.name[0] ? tc_extension_kind(message) : 0;

	if (kind == TC_EXTENSION_CLOCK_PROBE)
		return answer_probe(clock, channel, err);
	if (kind == TC_EXTENSION_CLOCK_SAMPLE)
		return keep_sample(clock, &message->rest, cpus, log, err);
	return 0;
}

static struct tc_shift shift_of(const struct tc_host_clock *clock)
{
	return (struct tc_shift){ .interpolate = true,
				  .series = &clock->samples,
				  .series_count = 1 };
}

int tc_host_clock_store(const struct tc_host_clock *clock, struct tc_metadata *meta,
			struct tc_error *err)
{
	const struct tc_shift shift = shift_of(clock);

	return clock->samples.count ? tc_shift_store(&shift, meta, err) : 0;
}

void tc_host_clock_describe(const struct tc_host_clock *clock, const struct tc_log *log)
{
	const struct tc_shift shift = shift_of(clock);

	tc_shift_describe(&shift, clock->now.name, log);
}
