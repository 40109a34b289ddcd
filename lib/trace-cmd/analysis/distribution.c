#include "analysis/distribution.h"

#include <string.h>

#define PER_DOUBLING (1u << TC_BUCKET_BITS)

static bool widen(struct tc_distribution *distribution, uint32_t bucket)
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

bool tc_distribution_count_recent(struct tc_distribution *distribution)
{
	while (distribution->recent_count) {
		const uint32_t bucket = distribution->recent[distribution->recent_count - 1];

		if (TC_UNLIKELY(bucket - distribution->first >= distribution->count) &&
		    !widen(distribution, bucket))
			return false;
		distribution->counts[bucket - distribution->first]++;
		distribution->recent_count--;
	}
	return true;
}

static uint64_t count_up_to(const struct tc_distribution *distribution, uint32_t bucket)
{
	uint64_t sum = 0;

	for (uint32_t i = 0; i < distribution->count && distribution->first + i <= bucket; i++)
		sum += distribution->counts[i];
	for (uint32_t i = 0; i < distribution->recent_count; i++)
		sum += distribution->recent[i] <= bucket;
	return sum;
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
	uint32_t low = 0, high = 64 * PER_DOUBLING;

	if (rank >= tally->count)
		return tally->max;
	if (rank <= 1)
		return tally->min;
	while (low < high) {
		const uint32_t middle = (low + high) / 2;

		if (count_up_to(distribution, middle) >= rank)
			high = middle;
		else
			low = middle + 1;
	}
	return TC_MIN(TC_MAX(middle_of(low), tally->min), tally->max);
}

void tc_distribution_free(struct tc_distribution *distribution)
{
	free(distribution->counts);
}
