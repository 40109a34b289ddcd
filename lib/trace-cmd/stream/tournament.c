#include "stream/tournament.h"

static struct tc_contender play(struct tc_tournament *tournament, const uint64_t *times,
				size_t node)
{
	struct tc_contender left, right;

	if (node >= tournament->count)
		return (struct tc_contender){ times[node - tournament->count],
					      node - tournament->count };
	left = play(tournament, times, 2 * node);
	right = play(tournament, times, 2 * node + 1);
	tournament->losers[node] = tc_contender_beats(left, right) ? right : left;
	return tc_contender_beats(left, right) ? left : right;
}

int tc_tournament_start(struct tc_tournament *tournament, const uint64_t *times, size_t count,
			struct tc_error *err)
{
	tournament->winner.time = TC_TOURNAMENT_ENDED;
	tournament->count = count;
	tournament->losers = tc_allocate((count + 1) * sizeof(*tournament->losers), err);
	if (!tournament->losers)
		return -1;
	if (count)
		tournament->winner = play(tournament, times, 1);
	return 0;
}

void tc_tournament_free(struct tc_tournament *tournament)
{
	free(tournament->losers);
}
