#include "analysis/durations.h"

struct tc_incident *tc_durations_rank(struct tc_durations *durations,
				      const struct tc_interval *interval, uint64_t duration)
{
	size_t place = (size_t)TC_MIN(durations->all.count - 1, TC_WORST_KEPT);

	for (; place && durations->worst[place - 1].duration < duration; place--)
		if (place < TC_WORST_KEPT)
			durations->worst[place] = durations->worst[place - 1];
	durations->worst[place] =
		(struct tc_incident){ duration, interval->start, interval->cpu,
				      tc_who_of(interval->task), .stack = interval->began->stack };
	return &durations->worst[place];
}
