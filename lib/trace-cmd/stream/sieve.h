/* Which records a walk can drop without looking at any other, and so at little cost. */
#pragma once

#include "event/filter.h"

/* A kind with none of these is kept whole. */
enum {
	TC_SIFT_DROP = 1,      /* its records are dropped, but for those that the next two keep */
	TC_SIFT_FOLLOWERS = 2, /* those that follow a kept record on their CPU */
	TC_SIFT_ASK = 4,       /* those that `keeps` wants */
};

/* The zero value keeps everything. */
struct tc_sieve {
	bool (*keeps)(const void *context, uint16_t id, const struct tc_filter_input *record);
	const void *context;
	uint8_t rules[UINT16_MAX + 1]; /* by the kind's id */
};

static inline bool tc_sieve_keeps(const struct tc_sieve *sieve, uint16_t id, bool follows_kept,
				  struct tc_filter_input record)
{
	const uint8_t rule = sieve->rules[id];

	if (rule <= TC_SIFT_DROP)
		return !rule;
	return (rule & TC_SIFT_FOLLOWERS && follows_kept) ||
	       (rule & TC_SIFT_ASK && sieve->keeps(sieve->context, id, &record));
}
