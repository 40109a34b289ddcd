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

struct tc_contender {
	uint64_t time;
	size_t lane; /* the lower one wins a tie */
};

struct tc_tournament {
	struct tc_contender winner;
	struct tc_contender *losers; /* from index 1; lane N's first match is (count + N) / 2 */
	size_t count;
};

/* TIMES has one entry for each lane. */
int tc_tournament_start(struct tc_tournament *tournament, const uint64_t *times, size_t count,
			struct tc_error *err);
void tc_tournament_free(struct tc_tournament *tournament);

static inline bool tc_contender_beats(struct tc_contender a, struct tc_contender b)
{
	return a.time < b.time + (a.lane < b.lane);
}

/* Gives the winner's lane its next time, and finds the new winner. */
static inline void tc_tournament_replay(struct tc_tournament *tournament, uint64_t time)
{
	struct tc_contender best = { time, tournament->winner.lane };

	for (size_t node = (tournament->count + best.lane) / 2; node; node /= 2) {
		const struct tc_contender other = tournament->losers[node];
		const uint64_t mask = -(uint64_t)tc_contender_beats(other, best);
		const uint64_t times = (other.time ^ best.time) & mask;
		const size_t lanes = (other.lane ^ best.lane) & (size_t)mask;

		tournament->losers[node] =
			(struct tc_contender){ other.time ^ times, other.lane ^ lanes };
		best.time ^= times;
		best.lane ^= lanes;
	}
	tournament->winner = best;
}
