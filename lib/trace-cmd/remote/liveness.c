#include "remote/liveness.h"

#define PING_GAP_NS (2 * TC_NS_PER_SECOND)
/* Each answer then brings a sample of the clock, and a pause shows only if it holds up a ping. */
#define MEASURING_PING_GAP_NS TC_NS_PER_SECOND
#define UNANSWERED_NS (6 * TC_NS_PER_SECOND)
#define MISSED_HEARTBEATS_NS (45 * TC_NS_PER_SECOND)
#define LATE_ANSWER_NS (50 * TC_NS_PER_MS)

struct tc_liveness tc_liveness_start(const struct tc_terms *terms, uint64_t now)
{
	const uint32_t clock = terms->features & (TC_FEATURE_CLOCK_SYNC | TC_FEATURE_KVM_OFFSETS);
	struct tc_liveness liveness = { .heard_at = now, .pinged_at = now };

	if (terms->features & TC_FEATURE_PING) {
		liveness.ping_gap_ns =
			clock == TC_FEATURE_CLOCK_SYNC ? MEASURING_PING_GAP_NS : PING_GAP_NS;
		liveness.silence_ns = UNANSWERED_NS;
	} else if (terms->features & TC_FEATURE_HEARTBEAT) {
		liveness.silence_ns = MISSED_HEARTBEATS_NS;
	}
	return liveness;
}

uint64_t tc_liveness_ping_time(const struct tc_liveness *liveness)
{
	if (!liveness->ping_gap_ns || liveness->awaits_answer)
		return UINT64_MAX;
	return liveness->pinged_at + liveness->ping_gap_ns;
}

uint64_t tc_liveness_silence_time(const struct tc_liveness *liveness)
{
	if (!liveness->silence_ns || liveness->is_silent)
		return UINT64_MAX;
	return liveness->heard_at + liveness->silence_ns;
}

uint64_t tc_liveness_answered(struct tc_liveness *liveness, uint64_t now)
{
	const uint64_t delay = liveness->awaits_answer ? now - liveness->pinged_at : 0;

	liveness->awaits_answer = false;
	return delay > LATE_ANSWER_NS ? delay : 0;
}
