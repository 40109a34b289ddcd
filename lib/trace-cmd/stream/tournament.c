#include "stream/tournament.h"

#include <string.h>

static uint64_t play(const struct tc_tournament *tournament, size_t node)
{
	uint64_t left, right;

	if (node >= tournament->count)
		return tc_tournament_key(tournament, node - tournament->count,
					 tournament->times[node - tournament->count]);
	left = play(tournament, 2 * node);
	right = play(tournament, 2 * node + 1);
	tournament->losers[node] = TC_MAX(left, right);
	return TC_MIN(left, right);
}

struct tc_tournament tc_tournament_rebased(struct tc_tournament tournament)
{
	tournament.base = UINT64_MAX;
	for (size_t lane = 0; lane < tournament.count; lane++)
		tournament.base = TC_MIN(tournament.base, tournament.times[lane]);
	/* The winner's key is its lane alone. */
	tournament.winner.lane = (size_t)play(&tournament, 1);
	tournament.winner.time = tournament.base;
	return tournament;
}

int tc_tournament_start(struct tc_tournament *tournament, const uint64_t *times, size_t count,
			struct tc_error *err)
{
	*tournament = (struct tc_tournament){
		.winner.time = TC_TOURNAMENT_ENDED,
		.losers = tc_allocate((2 * count + 1) * sizeof(*times), err),
		.count = count,
		.lane_bits = 64 - (unsigned)__builtin_clzll(count | 1),
	};
	if (!tournament->losers)
		return -1;
	tournament->times = tournament->losers + count;
	if (count) {
		memcpy(tournament->times, times, count * sizeof(*times));
		*tournament = tc_tournament_rebased(*tournament);
	}
	return 0;
}

void tc_tournament_free(struct tc_tournament *tournament)
{
	free(tournament->losers);
}
