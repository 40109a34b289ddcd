/* How many amounts there were, their sum, and their extremes. */
#pragma once

#include <stdint.h>

struct tc_tally {
	uint64_t count, total;
	uint64_t max, max_at, min, min_at; /* the extremes of what `total` sums, and their times */
};

void tc_tally_merge(struct tc_tally *into, const struct tc_tally *from);

static inline void tc_tally_add(struct tc_tally *tally, uint64_t amount, uint64_t at)
{
	if (!tally->count || amount > tally->max) {
		tally->max = amount;
		tally->max_at = at;
	}
	if (!tally->count || amount < tally->min) {
		tally->min = amount;
		tally->min_at = at;
	}
	tally->count++;
	tally->total += amount;
}
