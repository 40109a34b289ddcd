#include "stream/live.h"

#include "stream/state.h"

/* What has come for one CPU of one buffer. Each has the stream's lane of the same index. */
struct feed {
	struct tc_buf arrived; /* pages of this round */
	uint64_t newest;       /* the time of the last item indexed */
	bool more_waits;
};

struct tc_live {
	struct tc_stream *stream;
	size_t *first_feeds; /* by buffer */
	struct feed *feeds;
	size_t feed_count;
	uint64_t newest;
};

static int set_up(struct tc_live *live, struct tc_metadata *meta,
		  const struct tc_buffer_info *buffers, size_t count, struct tc_error *err)
{
	live->first_feeds = tc_allocate((count + 1) * sizeof(*live->first_feeds), err);
	if (!live->first_feeds)
		return -1;
	for (size_t i = 0; i < count; i++)
		live->first_feeds[i + 1] = live->first_feeds[i] + buffers[i].cpus;
	live->feeds = tc_allocate((live->first_feeds[count] + 1) * sizeof(*live->feeds), err);
	if (!live->feeds)
		return -1;
	live->feed_count = live->first_feeds[count];
	return tc_stream_add_live(live->stream, meta, buffers, count, err);
}

struct tc_live *tc_live_new(struct tc_metadata *meta, const struct tc_buffer_info *buffers,
			    size_t buffer_count, const struct tc_log *log, struct tc_error *err)
{
	struct tc_live *live = tc_allocate(sizeof(*live), err);

	if (live && (live->stream = tc_stream_new(log, err)) &&
	    set_up(live, meta, buffers, buffer_count, err) == 0)
		return live;
	tc_live_free(live);
	return NULL;
}

void tc_live_free(struct tc_live *live)
{
	if (!live)
		return;
	for (size_t i = 0; i < live->feed_count; i++)
		tc_buf_free(&live->feeds[i].arrived);
	tc_stream_free(live->stream);
	free(live->first_feeds);
	free(live->feeds);
	free(live);
}

struct tc_stream *tc_live_stream(const struct tc_live *live)
{
	return live->stream;
}

int tc_live_add_page(struct tc_live *live, size_t buffer, uint32_t cpu, const void *page,
		     struct tc_error *err)
{
	struct feed *feed = &live->feeds[live->first_feeds[buffer] + cpu];

	tc_buf_add(&feed->arrived, page, tc_stream_buffer(live->stream, buffer)->info.page_size);
	return tc_buf_check(&feed->arrived, err);
}

void tc_live_more_waits(struct tc_live *live, size_t buffer, uint32_t cpu)
{
	live->feeds[live->first_feeds[buffer] + cpu].more_waits = true;
}

size_t tc_live_backlog(const struct tc_live *live, size_t buffer, uint32_t cpu)
{
	const size_t index = live->first_feeds[buffer] + cpu;
	const struct tc_lane *lane =
		index < live->stream->lanes.count ? &live->stream->lanes.items[index] : NULL;

	return live->feeds[index].arrived.size +
	       (lane && lane->next ? lane->batch.run.bytes.size - lane->next->page : 0);
}

/* Drops the pages that were walked, appends those that arrived, and indexes the run anew. */
static int take_arrivals(struct tc_lane *lane, struct feed *feed, struct tc_error *err)
{
	struct tc_batch *batch = &lane->batch;
	struct tc_page_run *run = &batch->run;
	const struct tc_item *next = lane->next;
	const size_t spent = next ? next->page : run->bytes.size;
	size_t walked = 0; /* items of the first page that stays */
	int result;

	while (next && next - walked > batch->items &&
	       next[-1 - (ptrdiff_t)walked].page == next->page)
		walked++;
	run->bytes.size -= spent;
	if (run->bytes.size)
		memmove(run->bytes.data, run->bytes.data + spent, run->bytes.size);
	run->offset += spent;
	tc_buf_add(&run->bytes, feed->arrived.data, feed->arrived.size);
	feed->arrived.size = 0;
	run->count = run->bytes.size / lane->indexer.layout.page_size;
	result = tc_batch_index(batch, &lane->indexer, err);
	lane->next = walked < batch->count ? batch->items + walked : NULL;
	lane->end = walked < batch->count ? batch->items + batch->count : NULL;
	if (batch->count)
		feed->newest = batch->items[batch->count - 1].time;
	return result ? result : tc_buf_check(&run->bytes, err);
}

int tc_live_end_round(struct tc_live *live, bool last, struct tc_error *err)
{
	struct tc_stream *stream = live->stream;
	struct tc_trace *trace = tc_stream_trace(stream, 0);
	uint64_t ready_until = last ? UINT64_MAX : live->newest;

	if (!stream->started && tc_merge_start(stream, 0, err))
		return -1;
	for (size_t i = 0; i < stream->lanes.count; i++) {
		struct feed *feed = &live->feeds[i];

		if (feed->arrived.size && take_arrivals(&stream->lanes.items[i], feed, err))
			return -1;
		if (feed->more_waits)
			ready_until = TC_MIN(ready_until, feed->newest);
		feed->more_waits = false;
		live->newest = TC_MAX(live->newest, feed->newest);
	}
	stream->ready_until = tc_tournament_time(ready_until);
	if (tc_merge_restart(stream, err))
		return -1;
	trace->late_gaps += trace->losses_ahead > 0;
	return 0;
}
