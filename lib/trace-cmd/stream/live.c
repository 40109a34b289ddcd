#include "stream/live.h"

#include "stream/batch.h"
#include "stream/tournament.h"

/* One CPU of one buffer. */
struct lane {
	struct tc_indexer indexer;
	struct tc_batch batch;
	size_t next;	       /* in the batch's items */
	struct tc_buf arrived; /* pages of this round */
	uint64_t newest;       /* the time of the last item indexed */
	bool more_waits;
};

struct live_buffer {
	struct tc_trace_buffer buffer;
	struct lane *lanes;
	size_t losses_ahead; /* how many of its lanes have a loss as their next item */
};

struct tc_live {
	struct tc_trace trace;
	struct live_buffer *buffers;
	size_t buffer_count;
	struct lane *lanes;
	size_t lane_count;
	uint64_t *times; /* for starting the tournament */
	struct tc_tournament tournament;
	struct lane *latest;
	struct tc_event event, peeked;
	uint64_t newest, ready_until;
};

static int add_buffers(struct tc_live *live, const struct tc_buffer_info *buffers, size_t count,
		       struct tc_error *err)
{
	size_t lanes = 0;

	for (size_t i = 0; i < count; i++)
		lanes += buffers[i].cpus;
	live->buffers = calloc(count + 1, sizeof(*live->buffers));
	live->lanes = calloc(lanes + 1, sizeof(*live->lanes));
	live->times = calloc(lanes + 1, sizeof(*live->times));
	if (!live->buffers || !live->lanes || !live->times)
		return tc_fail_memory(err);
	live->buffer_count = count;
	for (size_t i = 0; i < count; i++) {
		struct live_buffer *own = &live->buffers[i];

		own->buffer = (struct tc_trace_buffer){
			.trace = &live->trace,
			.index = i,
			.index_in_file = i,
			.info = buffers[i],
			.in_nanoseconds =
				tc_clock_gives_nanoseconds(live->trace.clock, buffers[i].clock),
		};
		own->lanes = live->lanes + live->lane_count;
		for (uint32_t cpu = 0; cpu < buffers[i].cpus; cpu++)
			live->lanes[live->lane_count++].indexer = tc_indexer(&own->buffer, cpu);
	}
	return 0;
}

struct tc_live *tc_live_new(struct tc_metadata *meta, const struct tc_buffer_info *buffers,
			    size_t buffer_count, const struct tc_log *log, struct tc_error *err)
{
	static const struct tc_trace_options plain;
	struct tc_live *live = tc_allocate(sizeof(*live), err);

	if (!live)
		return NULL;
	live->tournament.winner.time = TC_TOURNAMENT_ENDED;
	live->trace = (struct tc_trace){ .path = "the live trace", .meta = meta };
	if ((live->trace.catalog = tc_catalog_new(meta, log, err)) &&
	    (live->trace.clock = tc_clock_new(meta, &plain, log, err)) &&
	    !add_buffers(live, buffers, buffer_count, err))
		return live;
	tc_live_free(live);
	return NULL;
}

void tc_live_free(struct tc_live *live)
{
	if (!live)
		return;
	for (size_t i = 0; i < live->lane_count; i++) {
		tc_batch_free(&live->lanes[i].batch);
		tc_buf_free(&live->lanes[i].arrived);
	}
	tc_tournament_free(&live->tournament);
	tc_clock_free(live->trace.clock);
	tc_catalog_free(live->trace.catalog);
	free(live->buffers);
	free(live->lanes);
	free(live->times);
	free(live);
}

struct tc_trace *tc_live_trace(struct tc_live *live)
{
	return &live->trace;
}

size_t tc_live_buffer_count(const struct tc_live *live)
{
	return live->buffer_count;
}

const struct tc_trace_buffer *tc_live_buffer(const struct tc_live *live, size_t index)
{
	return &live->buffers[index].buffer;
}

static const struct tc_item *head(const struct lane *lane)
{
	return lane->next < lane->batch.count ? &lane->batch.items[lane->next] : NULL;
}

static bool loss_is_next(const struct lane *lane)
{
	return head(lane) && (head(lane)->flags & TC_ITEM_LOSS);
}

static uint64_t next_time(const struct lane *lane)
{
	return head(lane) ? tc_tournament_time(head(lane)->time) : TC_TOURNAMENT_ENDED;
}

int tc_live_add_page(struct tc_live *live, size_t buffer, uint32_t cpu, const void *page,
		     struct tc_error *err)
{
	struct lane *lane = &live->buffers[buffer].lanes[cpu];

	tc_buf_add(&lane->arrived, page, lane->indexer.layout.page_size);
	return tc_buf_check(&lane->arrived, err);
}

void tc_live_more_waits(struct tc_live *live, size_t buffer, uint32_t cpu)
{
	live->buffers[buffer].lanes[cpu].more_waits = true;
}

size_t tc_live_backlog(const struct tc_live *live, size_t buffer, uint32_t cpu)
{
	const struct lane *lane = &live->buffers[buffer].lanes[cpu];

	return lane->arrived.size +
	       (head(lane) ? lane->batch.run.bytes.size - head(lane)->page : 0);
}

/* Drops the pages that were walked, appends those that arrived, and indexes the run anew. */
static int take_arrivals(struct lane *lane, struct tc_error *err)
{
	struct tc_page_run *run = &lane->batch.run;
	const struct tc_item *next = head(lane);
	const size_t spent = next ? next->page : run->bytes.size;
	size_t walked = 0; /* items of the first page that stays */

	while (next && walked < lane->next && next[-1 - (ptrdiff_t)walked].page == next->page)
		walked++;
	run->bytes.size -= spent;
	if (run->bytes.size)
		memmove(run->bytes.data, run->bytes.data + spent, run->bytes.size);
	run->offset += spent;
	tc_buf_add(&run->bytes, lane->arrived.data, lane->arrived.size);
	lane->arrived.size = 0;
	run->count = run->bytes.size / lane->indexer.layout.page_size;
	lane->next = walked;
	if (tc_batch_index(&lane->batch, &lane->indexer, err))
		return -1;
	if (lane->batch.count)
		lane->newest = lane->batch.items[lane->batch.count - 1].time;
	return tc_buf_check(&run->bytes, err);
}

static size_t *losses_ahead(struct tc_live *live, const struct lane *lane)
{
	return &live->buffers[lane->indexer.buffer->index].losses_ahead;
}

int tc_live_end_round(struct tc_live *live, bool last, struct tc_error *err)
{
	live->latest = NULL;
	live->ready_until = last ? UINT64_MAX : live->newest;
	tc_tournament_free(&live->tournament);
	live->tournament = (struct tc_tournament){ .winner.time = TC_TOURNAMENT_ENDED };
	for (size_t i = 0; i < live->lane_count; i++) {
		struct lane *lane = &live->lanes[i];

		*losses_ahead(live, lane) -= loss_is_next(lane);
		if (lane->arrived.size && take_arrivals(lane, err))
			return -1;
		*losses_ahead(live, lane) += loss_is_next(lane);
		if (lane->more_waits)
			live->ready_until = TC_MIN(live->ready_until, lane->newest);
		lane->more_waits = false;
		live->newest = TC_MAX(live->newest, lane->newest);
		live->times[i] = next_time(lane);
	}
	return tc_tournament_start(&live->tournament, live->times, live->lane_count, err);
}

static void advance(struct tc_live *live, struct lane *lane)
{
	*losses_ahead(live, lane) -= loss_is_next(lane);
	lane->next++;
	*losses_ahead(live, lane) += loss_is_next(lane);
}

const struct tc_event *tc_live_next(struct tc_live *live)
{
	const struct tc_contender *winner = &live->tournament.winner;
	struct lane *lane = TC_TAKE(live->latest);

	if (lane)
		tc_tournament_replay(&live->tournament, next_time(lane));
	if (winner->time == TC_TOURNAMENT_ENDED || winner->time > live->ready_until)
		return NULL;
	live->latest = lane = &live->lanes[winner->lane];
	tc_batch_event(&lane->batch, head(lane), &lane->indexer, &live->event);
	advance(live, lane);
	return &live->event;
}

const struct tc_event *tc_live_peek(struct tc_live *live)
{
	const struct lane *lane = live->latest;

	if (!lane || !head(lane))
		return NULL;
	tc_batch_event(&lane->batch, head(lane), &lane->indexer, &live->peeked);
	return &live->peeked;
}

void tc_live_drop_peeked(struct tc_live *live)
{
	if (live->latest && head(live->latest))
		advance(live, live->latest);
}

bool tc_live_loss_ahead(const struct tc_live *live, const struct tc_trace_buffer *buffer)
{
	return live->buffers[buffer->index].losses_ahead > 0;
}
