#include "analysis/distribution.h"

#include <string.h>

#define PER_DOUBLING (1u << TC_BUCKET_BITS)

bool tc_distribution_widen(struct tc_distribution *distribution, uint32_t bucket)
{
	const uint32_t low = bucket / PER_DOUBLING * PER_DOUBLING;
	const uint32_t first = distribution->count ? TC_MIN(distribution->first, low) : low;
	const uint32_t end = TC_MAX(distribution->first + distribution->count, low + PER_DOUBLING);
	uint64_t *counts = calloc(end - first, sizeof(*counts));

	if (!counts)
		return false;
	if (distribution->count)
		memcpy(counts + (distribution->first - first), distribution->counts,
		       distribution->count * sizeof(*counts));
	free(distribution->counts);
	distribution->counts = counts;
	distribution->first = first;
	distribution->count = end - first;
	return true;
}

static uint64_t middle_of(uint32_t bucket)
{
	const uint32_t shift = TC_MAX(bucket / PER_DOUBLING, 1) - 1;

	return ((uint64_t)(bucket - shift * PER_DOUBLING) << shift) + (UINT64_C(1) << shift) / 2;
}

uint64_t tc_distribution_permille(const struct tc_distribution *distribution, unsigned permille)
{
	const struct tc_tally *tally = &distribution->tally;
	const uint64_t rank = (tally->count * permille + 999) / 1000;
	uint64_t passed = 0;

	for (uint32_t i = 0; rank < tally->count && i < distribution->count; i++)
		if ((passed += distribution->counts[i]) >= rank)
			return rank <= 1 ? tally->min
					 : TC_MIN(TC_MAX(middle_of(distribution->first + i),
							 tally->min),
						  tally->max);
	return tally->max;
}

void tc_distribution_free(struct tc_distribution *distribution)
{
	free(distribution->counts);
}
