/* Many durations of one kind: their tally, their spread and the worst of them. */
#pragma once

#include "model/model.h"

#define TC_WORST_KEPT 10
#define TC_HISTOGRAM_BINS 64

struct tc_incident {
	uint64_t duration, start;
	uint32_t cpu;
	struct tc_who task;	     /* that waited, or was interrupted */
	const char *name;	     /* of an interrupt, or an exit's reason */
	const struct tc_node *stack; /* where it began, or NULL */
	uint64_t stolen;	     /* of an exit */
	struct tc_who thief;	     /* who took the most of that */
};

struct tc_durations {
	struct tc_tally all;
	/* Bin N counts those from 2^N up to twice that; the first counts 0 too. */
	uint64_t bins[TC_HISTOGRAM_BINS];
	struct tc_incident worst[TC_WORST_KEPT]; /* the longest first; as many as `all` counts */
};

static inline size_t tc_bin_of(uint64_t duration)
{
	return (size_t)(63 - __builtin_clzll(duration | 1));
}

static inline uint64_t tc_bin_start(size_t bin)
{
	return bin ? UINT64_C(1) << bin : 0;
}

struct tc_incident *tc_durations_rank(struct tc_durations *durations,
				      const struct tc_interval *interval, uint64_t duration);

/* Counts DURATION for INTERVAL. Lends its place among the worst, to be filled in, or NULL. */
static inline struct tc_incident *tc_durations_add(struct tc_durations *durations,
						   const struct tc_interval *interval,
						   uint64_t duration)
{
	durations->bins[tc_bin_of(duration)]++;
	tc_tally_add(&durations->all, duration, interval->start);
	if (TC_LIKELY(durations->all.count > TC_WORST_KEPT &&
		      duration <= durations->worst[TC_WORST_KEPT - 1].duration))
		return NULL;
	return tc_durations_rank(durations, interval, duration);
}
