/* One CPU of one buffer in a stored trace: the source of its batches. */
#pragma once

#include <pthread.h>

#include "stream/batch.h"

/* The first damage that any lane met. Lanes on several threads share one. */
struct tc_damage {
	pthread_mutex_t lock;
	uint64_t count;
	struct tc_error first;
};

void tc_damage_note(struct tc_damage *damage, const struct tc_error *err);

enum tc_ahead_state {
	TC_AHEAD_IDLE,
	TC_AHEAD_WANTED,
	TC_AHEAD_LOADING,
	TC_AHEAD_READY,
};

struct tc_lane {
	/* The merge's side. */
	const struct tc_item *next, *end;
	const char *next_record; /* only a hint for the cache */
	bool next_dropped;
	struct tc_batch batch;

	struct tc_indexer indexer;
	struct tc_pages *pages;
	struct tc_damage *damage;
	bool positioned;
	uint64_t stored_size;
	uint64_t passed; /* read and written atomically */

	/* The next batch, when threads read ahead. */
	struct tc_batch ahead;
	enum tc_ahead_state ahead_state;
};

/* Fills BATCH with the lane's next items; it is empty only at the end. */
void tc_lane_load(struct tc_lane *lane, struct tc_batch *batch);
void tc_lane_free(struct tc_lane *lane);
