#include "remote/host_clock.h"

#include <inttypes.h>

#include "session/clock.h"
#include "wire/extension.h"

/* More than drift and scheduling do between two answers. */
#define LEAST_QUIET_STEP_NS (50 * TC_NS_PER_MS)

uint32_t tc_host_clock_features(const struct tc_host_facts *facts, const struct tc_terms *guest)
{
	if (!(guest->features & TC_FEATURE_CLOCK_SYNC))
		return 0;
	if (facts->has_kvm_offsets && guest->features & TC_FEATURE_KVM_OFFSETS)
		return TC_FEATURE_CLOCK_SYNC | TC_FEATURE_KVM_OFFSETS;
	return tc_now_comparable(guest->clock, facts->clock) ? TC_FEATURE_CLOCK_SYNC : 0;
}

int tc_host_clock_open(struct tc_host_clock *clock, const struct tc_helper *helper,
		       const struct tc_host_facts *facts, const struct tc_wire_setup *setup,
		       const struct tc_log *log, struct tc_error *err)
{
	const bool by_kvm = setup->terms.features & TC_FEATURE_KVM_OFFSETS;
	const size_t count = by_kvm ? setup->cpus : 1;

	*clock = (struct tc_host_clock){
		.helper = helper, .facts = *facts, .log = log, .cpus = setup->cpus, .by_kvm = by_kvm
	};
	if (!(setup->terms.features & TC_FEATURE_CLOCK_SYNC))
		return 0;
	clock->series = tc_allocate(count * sizeof(*clock->series), err);
	if (!clock->series)
		return -1;
	clock->series_count = count;
	return tc_now_is_public(facts->clock)
		       ? tc_now_open(&clock->public, TC_TOP, facts->clock, err)
		       : 0;
}

void tc_host_clock_close(struct tc_host_clock *clock)
{
	tc_now_close(&clock->public);
	while (clock->series_count)
		free(clock->series[--clock->series_count].items);
	free(TC_TAKE(clock->series));
}

/* The host's clock can go away with its recording, which must not end the guest's. */
static void leave_out(struct tc_host_clock *clock, const struct tc_error *why)
{
	if (!clock->has_warned)
		tc_warn(clock->log, "clock samples are left out: on the host, %s", why->message);
	clock->has_warned = true;
}

static int answer_probe(struct tc_host_clock *clock, struct tc_channel *channel,
			struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf reply = { 0 };
	struct tc_error why;
	uint64_t time = 0;

	if (clock->public.name[0] ? tc_now_read(&clock->public, &time, &why)
				  : tc_host_helper_now(clock->helper, &time, &why)) {
		clock->round_is_spoiled = true;
		leave_out(clock, &why);
	}
	tc_add_be64(&reply, time);
	return tc_channel_send_extension(channel, TC_EXTENSION_CLOCK_REPLY, &reply, err);
}

static int keep_samples(struct tc_host_clock *clock, const struct tc_shift_sample *samples,
			struct tc_error *err)
{
	tc_log(clock->log, TC_LOG_DEBUG,
	       "clock sample at %" PRIu64 ": offset %" PRId64 ", within %" PRIu64, samples->time,
	       samples->offset, samples->error);
	for (size_t i = 0; i < clock->series_count; i++)
		if (tc_series_add(&clock->series[i], samples[i], clock->resumed_at, clock->cpus,
				  err))
			return -1;
	/* A round that the pause interrupted may give a sample from before it. */
	if (samples->time >= clock->resumed_at)
		clock->resumed_at = clock->longest_pause = 0;
	return 0;
}

static void note_pause(struct tc_host_clock *clock, uint64_t time, uint64_t length)
{
	if (length > clock->longest_pause) {
		clock->resumed_at = time;
		clock->longest_pause = length;
	}
}

bool tc_host_clock_note_answer(struct tc_host_clock *clock, const struct tc_metadata *meta,
			       const struct tc_clock_answer *answer)
{
	const struct tc_clock_answer last = clock->last_answer;
	const struct tc_tick_rate rate = tc_clock_rate_of(meta);
	const uint64_t ours = answer->heard_at - last.heard_at;
	const uint64_t theirs = tc_ticks_to_ns(answer->time - last.time, &rate);
	uint64_t sampled_at;

	if (!clock->series || clock->by_kvm || !clock->series->count)
		return false;
	clock->last_answer = *answer;
	note_pause(clock, answer->time, answer->delay);
	if (!answer->ends_quiet)
		return answer->delay;
	/* Any events of a quiet stretch are at its end, so a pause within it goes at its start. */
	sampled_at = clock->series->items[clock->series->count - 1].time;
	if (ours > theirs && ours - theirs > answer->delay + LEAST_QUIET_STEP_NS)
		note_pause(clock, TC_MAX(last.time, sampled_at + 2), ours - theirs - answer->delay);
	return TC_MAX(ours, theirs) - TC_MIN(ours, theirs) > LEAST_QUIET_STEP_NS;
}

static int take_sample(struct tc_host_clock *clock, struct tc_cursor *payload, struct tc_error *err)
{
	struct tc_shift_sample sample = { .time = tc_cursor_u64(payload), .scaling = 1 };
	const bool is_spoiled = clock->round_is_spoiled;
	struct tc_error why;

	sample.offset = (int64_t)tc_cursor_u64(payload);
	sample.error = tc_cursor_u64(payload);
	if (tc_wire_check(payload, "a clock sample", err))
		return -1;
	clock->round_is_spoiled = false;
	if (!clock->public.name[0] && tc_host_helper_check_clock(clock->helper, &why))
		leave_out(clock, &why);
	else if (!is_spoiled)
		return keep_samples(clock, &sample, err);
	return 0;
}

int tc_host_clock_take(struct tc_host_clock *clock, struct tc_channel *channel,
		       struct tc_message *message, struct tc_error *err)
{
	const uint32_t kind = clock->series && !clock->by_kvm ? tc_extension_kind(message) : 0;

	if (kind == TC_EXTENSION_CLOCK_PROBE)
		return answer_probe(clock, channel, err);
	return kind == TC_EXTENSION_CLOCK_SAMPLE ? take_sample(clock, &message->rest, err) : 0;
}

int tc_host_clock_follow(struct tc_host_clock *clock, const struct tc_metadata *meta,
			 struct tc_error *err)
{
	const uint64_t trace_id = tc_metadata_trace_id(meta);
	TC_AUTO_FREE struct tc_shift_sample *samples = NULL;
	struct tc_error why;

	if (clock->helper && trace_id)
		clock->host_trace_id = tc_host_helper_link(clock->helper, trace_id, clock->cpus);
	if (!clock->by_kvm)
		return 0;
	samples = tc_allocate(clock->cpus * sizeof(*samples), err);
	if (!samples)
		return -1;
	if (tc_host_helper_offsets(clock->helper, samples, clock->cpus, &why) == 0)
		return keep_samples(clock, samples, err);
	leave_out(clock, &why);
	return 0;
}

static struct tc_shift shift_of(const struct tc_host_clock *clock)
{
	return (struct tc_shift){ .host_trace_id = clock->host_trace_id,
				  .interpolate = true,
				  .series = clock->series,
				  .series_count = clock->series_count,
				  .clock = clock->facts.clock,
				  .boot_id = clock->facts.boot_id };
}

int tc_host_clock_store(const struct tc_host_clock *clock, struct tc_metadata *meta,
			bool is_current, struct tc_error *err)
{
	struct tc_shift shift = shift_of(clock);

	if (clock->by_kvm && tc_clock_store_rate(&clock->facts.rate, meta, err))
		return -1;
	if (!is_current)
		shift.clock = NULL;
	return clock->series && clock->series->count ? tc_shift_store(&shift, meta, err) : 0;
}

void tc_host_clock_describe(const struct tc_host_clock *clock, const struct tc_metadata *meta)
{
	const struct tc_tick_rate rate = tc_clock_rate_of(meta);
	const struct tc_shift shift = shift_of(clock);

	if (clock->series)
		tc_shift_describe(&shift, clock->facts.clock, &rate, clock->log);
}
