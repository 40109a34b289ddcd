#include "stream/lane.h"

void tc_damage_note(struct tc_damage *damage, const struct tc_error *err)
{
	pthread_mutex_lock(&damage->lock);
	if (!damage->count++)
		damage->first = *err;
	pthread_mutex_unlock(&damage->lock);
}

/* Moves to the last page that starts before the range. A page that cannot be read counts as later.
 */
static void seek_range(struct tc_lane *lane, struct tc_page_run *run)
{
	const struct tc_indexer *indexer = &lane->indexer;
	uint64_t low = 0, high = tc_pages_count(lane->pages);
	struct tc_error ignored;

	while (high - low > 1) {
		const uint64_t middle = low + (high - low) / 2;

		tc_pages_seek(lane->pages, middle);
		if (tc_pages_next(lane->pages, run, &ignored) > 0 &&
		    tc_clock_correct(indexer->buffer->trace->clock, indexer->cpu,
				     tc_page_time(&indexer->layout, run->bytes.data)) <
			    indexer->from)
			low = middle;
		else
			high = middle;
	}
	tc_pages_seek(lane->pages, low);
}

void tc_lane_load(struct tc_lane *lane, struct tc_batch *batch)
{
	struct tc_error err;

	if (!lane->positioned && lane->indexer.from)
		seek_range(lane, &batch->run);
	lane->positioned = true;
	batch->count = 0;
	while (!batch->count && !lane->indexer.past_range) {
		const int got = tc_pages_next(lane->pages, &batch->run, &err);

		if (got == 0)
			break;
		if (got < 0 || tc_batch_index(batch, &lane->indexer, &err))
			tc_damage_note(lane->damage, &err);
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
