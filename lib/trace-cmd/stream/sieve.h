/* Which records a walk can drop without looking at any other, and so at little cost. */
#pragma once

#include "event/filter.h"

/* A kind with none of these is kept whole. */
enum {
	TC_SIFT_DROP = 1,      /* its records are dropped, but for those that the next two keep */
	TC_SIFT_FOLLOWERS = 2, /* those that follow a kept record on their CPU */
	TC_SIFT_ASK = 4,       /* those that `keeps` wants */
	/* Also the last one dropped before a kept record, since it tells that one's task. */
	TC_SIFT_LATEST = 8,
};

/* The zero value keeps everything. */
struct tc_sieve {
	bool (*keeps)(const void *context, uint16_t id, const struct tc_filter_input *record);
	const void *context;
	const struct tc_field_range
		*ranges;	       /* by id, or NULL: `keeps` wants nothing outside them */
	uint8_t rules[UINT16_MAX + 1]; /* by the kind's id */
};

static inline bool tc_sieve_keeps(const struct tc_sieve *sieve, uint16_t id, bool follows_kept,
				  struct tc_filter_input record)
{
	const uint8_t rule = sieve->rules[id];
	const struct tc_field_range *range;

	if (rule <= TC_SIFT_DROP)
		return !rule;
	if (rule & TC_SIFT_FOLLOWERS && follows_kept)
		return true;
	if (!(rule & TC_SIFT_ASK))
		return false;
	range = sieve->ranges ? &sieve->ranges[id] : NULL;
	if (range && range->field &&
	    tc_field_number(range->field, record.data, record.size) - range->low > range->span)
		return false;
	return sieve->keeps(sieve->context, id, &record);
}
