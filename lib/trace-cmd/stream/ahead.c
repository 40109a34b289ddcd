#include "stream/ahead.h"

#include "base/workers.h"

#define MOST_THREADS 16

struct tc_ahead {
	pthread_mutex_t lock;
	pthread_cond_t wanted, ready;
	struct tc_lane *lanes;
	size_t lane_count, turn;
	bool stopping;
	pthread_t threads[MOST_THREADS];
	size_t thread_count;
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
	pthread_mutex_unlock(&ahead->lock);
	tc_lane_load(lane, &lane->ahead);
	pthread_mutex_lock(&ahead->lock);
	lane->ahead_state = TC_AHEAD_READY;
	pthread_cond_signal(&ahead->ready);
}

static void *work(void *argument)
{
	struct tc_ahead *ahead = argument;

	pthread_mutex_lock(&ahead->lock);
	while (!ahead->stopping) {
		struct tc_lane *lane = find_wanted(ahead);

		if (lane)
			load(ahead, lane);
		else
			pthread_cond_wait(&ahead->wanted, &ahead->lock);
	}
	pthread_mutex_unlock(&ahead->lock);
	return NULL;
}

struct tc_ahead *tc_ahead_start(struct tc_lane *lanes, size_t lane_count, unsigned threads)
{
	struct tc_ahead *ahead = calloc(1, sizeof(*ahead));

	if (!ahead)
		return NULL;
	pthread_mutex_init(&ahead->lock, NULL);
	pthread_cond_init(&ahead->wanted, NULL);
	pthread_cond_init(&ahead->ready, NULL);
	ahead->lanes = lanes;
	ahead->lane_count = lane_count;
	for (size_t i = 0; i < lane_count; i++)
		lanes[i].ahead_state = TC_AHEAD_WANTED;
	ahead->thread_count = tc_start_workers(
		ahead->threads, TC_MIN(TC_MIN(threads, lane_count), MOST_THREADS), work, ahead);
	if (ahead->thread_count)
		return ahead;
	tc_ahead_stop(ahead);
	return NULL;
}

void tc_ahead_stop(struct tc_ahead *ahead)
{
	if (!ahead)
		return;
	pthread_mutex_lock(&ahead->lock);
	ahead->stopping = true;
	pthread_cond_broadcast(&ahead->wanted);
	pthread_mutex_unlock(&ahead->lock);
	for (size_t i = 0; i < ahead->thread_count; i++)
		pthread_join(ahead->threads[i], NULL);
	pthread_cond_destroy(&ahead->wanted);
	pthread_cond_destroy(&ahead->ready);
	pthread_mutex_destroy(&ahead->lock);
	free(ahead);
}

void tc_ahead_take(struct tc_ahead *ahead, struct tc_lane *lane, struct tc_batch *batch)
{
	const struct tc_batch used = *batch;

	pthread_mutex_lock(&ahead->lock);
	/* The merge works rather than waits: on this lane if no thread has it, else on another. */
	while (lane->ahead_state != TC_AHEAD_READY) {
		struct tc_lane *other =
			lane->ahead_state == TC_AHEAD_WANTED ? lane : find_wanted(ahead);

		if (other)
			load(ahead, other);
		else
			pthread_cond_wait(&ahead->ready, &ahead->lock);
	}
	*batch = lane->ahead;
	lane->ahead = used;
	lane->ahead_state = batch->count ? TC_AHEAD_WANTED : TC_AHEAD_IDLE;
	pthread_mutex_unlock(&ahead->lock);
	pthread_cond_signal(&ahead->wanted);
}
