#include "remote/liveness.h"

#include "timesync/now.h"

#define PING_GAP_NS (2 * TC_NS_PER_SECOND)
/* Each answer then brings a sample of the clock, and a pause shows only if it holds up a ping. */
#define MEASURING_PING_GAP_NS TC_NS_PER_SECOND
#define QUIET_AFTER_NS (3 * TC_NS_PER_SECOND)
/* With the wait for its answer, this leaves 4 of the 15 s in which a hung guest has its file. */
#define QUIET_PING_GAP_NS (7 * TC_NS_PER_SECOND)
#define UNANSWERED_NS (4 * TC_NS_PER_SECOND)
#define SILENCE_NS (6 * TC_NS_PER_SECOND)
#define MISSED_HEARTBEATS_NS (45 * TC_NS_PER_SECOND)
#define LATE_ANSWER_NS (50 * TC_NS_PER_MS)

struct tc_liveness tc_liveness_start(const struct tc_terms *terms, uint64_t now)
{
	const uint32_t clock = terms->features & (TC_FEATURE_CLOCK_SYNC | TC_FEATURE_KVM_OFFSETS);
	const bool measures = clock == TC_FEATURE_CLOCK_SYNC;
	struct tc_liveness liveness = { .heard_at = now, .stirred_at = now, .pinged_at = now };

	if (terms->features & TC_FEATURE_PING) {
		liveness.ping_gap_ns = measures ? MEASURING_PING_GAP_NS : PING_GAP_NS;
		/* A pause between two pings shows only on a clock whose rate is known. */
		liveness.quiet_gap_ns = measures && !tc_now_comparable(terms->clock, "mono")
						? liveness.ping_gap_ns
						: QUIET_PING_GAP_NS;
		liveness.silence_ns = SILENCE_NS;
	} else if (terms->features & TC_FEATURE_HEARTBEAT) {
		liveness.silence_ns = MISSED_HEARTBEATS_NS;
	}
	return liveness;
}

static bool has_been_quiet(const struct tc_liveness *liveness)
{
	return liveness->quiet_gap_ns > liveness->ping_gap_ns &&
	       liveness->stirred_at + QUIET_AFTER_NS <= liveness->pinged_at;
}

uint64_t tc_liveness_ping_time(const struct tc_liveness *liveness)
{
	if (!liveness->ping_gap_ns || liveness->awaits_answer)
		return UINT64_MAX;
	return liveness->pinged_at +
	       (has_been_quiet(liveness) ? liveness->quiet_gap_ns : liveness->ping_gap_ns);
}

uint64_t tc_liveness_silence_time(const struct tc_liveness *liveness)
{
	const uint64_t time = liveness->heard_at + liveness->silence_ns;

	if (!liveness->silence_ns || liveness->is_silent)
		return UINT64_MAX;
	if (!liveness->ping_gap_ns)
		return time;
	return liveness->awaits_answer ? TC_MAX(time, liveness->pinged_at + UNANSWERED_NS)
				       : UINT64_MAX;
}

void tc_liveness_pinged(struct tc_liveness *liveness, uint64_t now)
{
	liveness->was_quiet = liveness->is_quiet;
	liveness->pinged_at = now;
	liveness->awaits_answer = true;
	liveness->is_quiet = has_been_quiet(liveness);
}

uint64_t tc_liveness_answered(struct tc_liveness *liveness, uint64_t now)
{
	const uint64_t delay = liveness->awaits_answer ? now - liveness->pinged_at : 0;

	liveness->awaits_answer = false;
	return delay > LATE_ANSWER_NS ? delay : 0;
}
