/* Percentiles of any number of amounts, within 1.6%, in a few kilobytes. */
#pragma once

#include "base/common.h"
#include "base/tally.h"

/* Each doubling is divided into 2 to the power of this many buckets. */
#define TC_BUCKET_BITS 5
#define TC_RECENT_AMOUNTS 128

/* The zero value is an empty one. */
struct tc_distribution {
	struct tc_tally tally;
	uint32_t first, count; /* the buckets that `counts` covers */
	uint64_t *counts;
	/* Buckets that are not in `counts` yet, which few amounts therefore never need. */
	uint32_t recent_count;
	uint16_t recent[TC_RECENT_AMOUNTS];
};

/* Moves `recent` into `counts`. False when memory runs out. */
bool tc_distribution_count_recent(struct tc_distribution *distribution);

/* False when memory runs out. */
static inline bool tc_distribution_add(struct tc_distribution *distribution, uint64_t amount,
				       uint64_t at)
{
	const uint32_t shift =
		(uint32_t)(63 - __builtin_clzll(amount | 1 << TC_BUCKET_BITS)) - TC_BUCKET_BITS;
	const uint32_t bucket = (shift << TC_BUCKET_BITS) + (uint32_t)(amount >> shift);

	if (TC_UNLIKELY(distribution->recent_count == TC_RECENT_AMOUNTS) &&
	    !tc_distribution_count_recent(distribution))
		return false;
	tc_tally_add(&distribution->tally, amount, at);
	distribution->recent[distribution->recent_count++] = (uint16_t)bucket;
	return true;
}

/* The least amount that so many of 1000 do not exceed; 0 if there are none. */
uint64_t tc_distribution_permille(const struct tc_distribution *distribution, unsigned permille);

void tc_distribution_free(struct tc_distribution *distribution);
