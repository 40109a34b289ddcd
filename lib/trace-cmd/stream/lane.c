#include "stream/lane.h"

#include "stream/lost.h"
#include "stream/seek.h"

void tc_damage_note(struct tc_damage *damage, const struct tc_error *err)
{
	pthread_mutex_lock(&damage->lock);
	if (!damage->count++)
		damage->first = *err;
	pthread_mutex_unlock(&damage->lock);
}

void tc_lane_load(struct tc_lane *lane, struct tc_batch *batch)
{
	const struct tc_indexer *indexer = &lane->indexer;
	struct tc_error err;

	if (!lane->positioned && indexer->from)
		tc_seek_time(lane->pages, &indexer->layout, indexer->buffer->trace->clock,
			     indexer->cpu, indexer->from, &batch->run);
	lane->positioned = true;
	batch->count = 0;
	while (!batch->count && !lane->indexer.past_range) {
		const int got = tc_pages_next(lane->pages, &batch->run, &err);

		if (got == 0)
			break;
		if (got < 0 || tc_batch_index(batch, &lane->indexer, &err)) {
			tc_damage_note(lane->damage, &err);
			tc_trace_note_damage(indexer->buffer->trace);
		}
	}
	__atomic_store_n(&lane->passed,
			 batch->count ? tc_pages_passed(lane->pages) : lane->stored_size,
			 __ATOMIC_RELAXED);
}

void tc_lane_free(struct tc_lane *lane)
{
	tc_batch_free(&lane->batch);
	tc_batch_free(&lane->ahead);
	tc_pages_free(lane->pages);
}
