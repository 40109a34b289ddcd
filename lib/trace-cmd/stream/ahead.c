#include "stream/ahead.h"

#include "base/workers.h"

struct tc_ahead {
	struct tc_workers workers;
	struct tc_lane *lanes;
	size_t lane_count, turn;
};

/* These two run with the lock held. */
static struct tc_lane *find_wanted(struct tc_ahead *ahead)
{
	for (size_t i = 0; i < ahead->lane_count; i++) {
		struct tc_lane *lane = &ahead->lanes[ahead->turn++ % ahead->lane_count];

		if (lane->ahead_state == TC_AHEAD_WANTED)
			return lane;
	}
	return NULL;
}

static void load(struct tc_ahead *ahead, struct tc_lane *lane)
{
	lane->ahead_state = TC_AHEAD_LOADING;
	pthread_mutex_unlock(&ahead->workers.lock);
	tc_lane_load(lane, &lane->ahead);
	pthread_mutex_lock(&ahead->workers.lock);
	lane->ahead_state = TC_AHEAD_READY;
	pthread_cond_signal(&ahead->workers.ready);
}

static void *work(void *argument)
{
	struct tc_ahead *ahead = argument;

	pthread_mutex_lock(&ahead->workers.lock);
	while (!ahead->workers.stopping) {
		struct tc_lane *lane = find_wanted(ahead);

		if (lane)
			load(ahead, lane);
		else
			pthread_cond_wait(&ahead->workers.wanted, &ahead->workers.lock);
	}
	pthread_mutex_unlock(&ahead->workers.lock);
	return NULL;
}

struct tc_ahead *tc_ahead_start(struct tc_lane *lanes, size_t lane_count, unsigned threads)
{
	struct tc_ahead *ahead = calloc(1, sizeof(*ahead));

	if (!ahead)
		return NULL;
	ahead->lanes = lanes;
	ahead->lane_count = lane_count;
	for (size_t i = 0; i < lane_count; i++)
		lanes[i].ahead_state = TC_AHEAD_WANTED;
	tc_workers_start(&ahead->workers, TC_MIN(threads, lane_count), work, ahead);
	return ahead;
}

bool tc_ahead_help(struct tc_ahead *ahead)
{
	struct tc_lane *lane;

	pthread_mutex_lock(&ahead->workers.lock);
	if ((lane = find_wanted(ahead)))
		load(ahead, lane);
	pthread_mutex_unlock(&ahead->workers.lock);
	return lane;
}

void tc_ahead_stop(struct tc_ahead *ahead)
{
	if (!ahead)
		return;
	tc_workers_stop(&ahead->workers);
	free(ahead);
}

void tc_ahead_take(struct tc_ahead *ahead, struct tc_lane *lane, struct tc_batch *batch)
{
	const struct tc_batch used = *batch;

	pthread_mutex_lock(&ahead->workers.lock);
	/* The merge works rather than waits: on this lane if no thread has it, else on another. */
	while (lane->ahead_state != TC_AHEAD_READY) {
		struct tc_lane *other =
			lane->ahead_state == TC_AHEAD_WANTED ? lane : find_wanted(ahead);

		if (other)
			load(ahead, other);
		else
			pthread_cond_wait(&ahead->workers.ready, &ahead->workers.lock);
	}
	*batch = lane->ahead;
	lane->ahead = used;
	lane->ahead_state = batch->count ? TC_AHEAD_WANTED : TC_AHEAD_IDLE;
	pthread_mutex_unlock(&ahead->workers.lock);
	pthread_cond_signal(&ahead->workers.wanted);
}
