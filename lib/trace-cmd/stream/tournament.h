/*
 * Finds the earliest of many lanes. It is a heap in which each node remembers the loser of its
 * match, so that a new time costs one comparison per level and no branch that can be mispredicted.
 */
#pragma once

#include "base/error.h"

/* The time of a lane that has ended; real times are capped just below it. */
#define TC_TOURNAMENT_ENDED (UINT64_MAX - 1)

static inline uint64_t tc_tournament_time(uint64_t time)
{
	return TC_MIN(time, TC_TOURNAMENT_ENDED - 1);
}

/*
 * Matches are between keys of one word: the time since `base`, and below it the lane, so that the
 * lower lane wins a tie. All times that are too late for a key tie, until one of them wins.
 */
struct tc_tournament {
	struct {
		uint64_t time;
		size_t lane;
	} winner;
	uint64_t *losers; /* from index 1; lane N's first match is (count + N) / 2 */
	uint64_t *times;  /* by lane */
	uint64_t base;
	size_t count;
	unsigned lane_bits;
};

/* TIMES has one entry for each lane. */
int tc_tournament_start(struct tc_tournament *tournament, const uint64_t *times, size_t count,
			struct tc_error *err);
void tc_tournament_free(struct tc_tournament *tournament);
/* Plays every match again, from the earliest time. By value, so that a copy stays in registers. */
struct tc_tournament tc_tournament_rebased(struct tc_tournament tournament);

static inline uint64_t tc_tournament_key(const struct tc_tournament *tournament, size_t lane,
					 uint64_t time)
{
	return TC_MIN(time - tournament->base, UINT64_MAX >> tournament->lane_bits)
		       << tournament->lane_bits |
	       lane;
}

/* Gives the winner's lane its next time, and finds the new winner. */
static inline void tc_tournament_replay(struct tc_tournament *tournament, uint64_t time)
{
	const uint64_t too_late = UINT64_MAX << tournament->lane_bits;
	uint64_t best = tc_tournament_key(tournament, tournament->winner.lane, time);

	tournament->times[tournament->winner.lane] = tournament->winner.time = time;
	/* No other lane is before the base. */
	if (TC_UNLIKELY(time < tournament->base))
		return;
	for (size_t node = (tournament->count + tournament->winner.lane) / 2; node; node /= 2) {
		const uint64_t other = tournament->losers[node];

		tournament->losers[node] = TC_MAX(other, best);
		best = TC_MIN(other, best);
	}
	tournament->winner.lane = (size_t)(best & ~too_late);
	tournament->winner.time = tournament->times[tournament->winner.lane];
	if (TC_UNLIKELY(best >= too_late))
		*tournament = tc_tournament_rebased(*tournament);
}
