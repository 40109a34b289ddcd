/* The walk: every lane's items, merged by time. */
#include "stream/state.h"

/* With more lanes than this, a second batch for each would cost too much memory. */
#define MOST_LANES_AHEAD 64

static int add_lanes(struct tc_stream *stream, const struct tc_stream_buffer *source,
		     struct tc_error *err)
{
	const struct tc_trace_buffer *buffer = &source->buffer;
	struct tc_reader *reader = buffer->trace->reader;

	for (uint32_t cpu = 0; cpu < buffer->info.cpus && !buffer->is_text; cpu++) {
		const uint64_t size =
			reader ? tc_reader_span(reader, buffer->index_in_file, cpu).size : 0;
		struct tc_lane *lane;

		if (reader && (!size || source->skipped_cpus[cpu]))
			continue;
		lane = TC_PUSH(&stream->lanes);
		if (!lane)
			return tc_fail_memory(err);
		lane->indexer = tc_indexer(buffer, cpu);
		lane->indexer.sieve = stream->traces.items[buffer->trace->index]->sieve;
		lane->indexer.from = stream->from;
		lane->indexer.to = stream->to;
		lane->damage = &stream->damage;
		lane->stored_size = size;
		if (reader &&
		    !(lane->pages = tc_pages_open(reader, buffer->index_in_file, cpu, err)))
			return -1;
	}
	return 0;
}

static inline void count_loss_ahead(const struct tc_stream *stream, const struct tc_lane *lane,
				    int change)
{
	if (TC_UNLIKELY(lane->next && lane->next->flags & TC_ITEM_LOSS) &&
	    !lane->indexer.buffer->is_synthetic) {
		struct tc_trace *trace = lane->indexer.buffer->trace;

		*(stream->losses_ahead ? &stream->losses_ahead[trace->index]
				       : &trace->losses_ahead) += (size_t)change;
	}
}

static void load_batch(struct tc_stream *stream, struct tc_lane *lane)
{
	if (stream->ahead)
		tc_ahead_take(stream->ahead, lane, &lane->batch);
	else
		tc_lane_load(lane, &lane->batch);
	if (!lane->batch.count)
		tc_batch_free(&lane->batch);
	lane->next = lane->batch.items;
	lane->end = lane->next ? lane->next + lane->batch.count : NULL;
	count_loss_ahead(stream, lane, 1);
}

static uint64_t next_time(const struct tc_lane *lane)
{
	return lane->next ? tc_tournament_time(lane->next->time) : TC_TOURNAMENT_ENDED;
}

int tc_merge_restart(struct tc_stream *stream, struct tc_error *err)
{
	TC_AUTO_FREE uint64_t *times = tc_allocate((stream->lanes.count + 1) * sizeof(*times), err);

	tc_tournament_free(&stream->tournament);
	stream->tournament = (struct tc_tournament){ .winner.time = TC_TOURNAMENT_ENDED };
	stream->latest = NULL;
	if (!times)
		return -1;
	for (size_t i = 0; i < stream->traces.count; i++)
		tc_stream_trace(stream, i)->losses_ahead = 0;
	for (size_t i = 0; i < stream->lanes.count; i++) {
		count_loss_ahead(stream, &stream->lanes.items[i], 1);
		times[i] = next_time(&stream->lanes.items[i]);
	}
	return tc_tournament_start(&stream->tournament, times, stream->lanes.count, err);
}

void tc_merge_take_back(struct tc_stream *stream)
{
	stream->retired = stream->own_retired;
	stream->retired_limit = TC_COUNT(stream->own_retired);
	stream->losses_ahead = NULL;
}

int tc_merge_start(struct tc_stream *stream, unsigned threads, struct tc_error *err)
{
	tc_merge_take_back(stream);
	stream->started = true;
	stream->window_length = TC_NS_PER_MS;
	stream->tournament.winner.time = TC_TOURNAMENT_ENDED;
	/* At equal times, every file's top buffer comes before any instance. */
	for (int instances = 0; instances < 2; instances++)
		for (size_t i = 0; i < stream->buffers.count; i++)
			if ((stream->buffers.items[i]->buffer.index_in_file > 0) == instances &&
			    add_lanes(stream, stream->buffers.items[i], err))
				return -1;
	if (!(stream->places =
		      tc_allocate((stream->lanes.count + 1) * sizeof(*stream->places), err)))
		return -1;
	for (size_t i = 0; i < stream->lanes.count; i++)
		stream->places[i] = (struct tc_lane_place){ stream->lanes.items[i].indexer.buffer,
							    stream->lanes.items[i].indexer.cpu };
	if (!stream->lanes.count || !stream->lanes.items[0].pages)
		return 0;
	if (stream->reader_threads && stream->lanes.count <= MOST_LANES_AHEAD)
		stream->ahead = tc_ahead_start(stream->lanes.items, stream->lanes.count, threads);
	for (size_t i = 0; i < stream->lanes.count; i++)
		load_batch(stream, &stream->lanes.items[i]);
	return tc_merge_restart(stream, err);
}

__attribute__((noinline)) void tc_merge_start_once(struct tc_stream *stream, unsigned threads)
{
	struct tc_error err;

	if (!stream->started && tc_merge_start(stream, threads, &err)) {
		stream->tournament.winner.time = TC_TOURNAMENT_ENDED;
		tc_damage_note(&stream->damage, &err);
	}
}

static __attribute__((noinline)) void replace_batch(struct tc_stream *stream, struct tc_lane *lane)
{
	const struct tc_batch used = lane->batch;
	struct tc_batch *oldest;

	/* A live lane is filled again when its round ends. */
	if (!lane->pages) {
		lane->next = lane->end = NULL;
		return;
	}
	oldest = &stream->retired[stream->retired_count++ % stream->retired_limit];
	lane->batch = *oldest;
	*oldest = used;
	load_batch(stream, lane);
}

static inline void advance(struct tc_stream *stream, struct tc_lane *lane)
{
	count_loss_ahead(stream, lane, -1);
	if (TC_UNLIKELY(++lane->next == lane->end)) {
		replace_batch(stream, lane);
		return;
	}
	count_loss_ahead(stream, lane, 1);
	/* With many lanes, this one's bytes will have left the cache by its next turn. */
	lane->next_record = lane->batch.run.bytes.data + lane->next->page + lane->next->at;
	__builtin_prefetch(lane->next + 4);
	__builtin_prefetch(lane->next_record + 64);
}

static void note_loss(const struct tc_event *loss)
{
	if (loss->lost == TC_LOST_UNKNOWN)
		loss->buffer->trace->uncounted_marks++;
	else
		loss->buffer->trace->marked_lost += (uint64_t)loss->lost;
}

static inline struct tc_lane *winner(const struct tc_stream *stream)
{
	return TC_UNLIKELY(stream->tournament.winner.time > stream->ready_until)
		       ? NULL
		       : &stream->lanes.items[stream->tournament.winner.lane];
}

/* The next winner is found now, so that its item arrives from memory while this one is used. */
static inline void pass_item(struct tc_stream *stream, struct tc_lane *lane)
{
	advance(stream, lane);
	tc_tournament_replay(&stream->tournament, next_time(lane));
	lane = winner(stream);
	if (TC_LIKELY(lane)) {
		__builtin_prefetch(&lane->indexer);
		__builtin_prefetch(lane->next);
		__builtin_prefetch(lane->next_record);
	}
}

const struct tc_event *tc_stream_next(struct tc_stream *stream)
{
	struct tc_lane *lane;
	bool dropped;

	if (TC_UNLIKELY(!stream->started))
		tc_merge_start_once(stream, stream->reader_threads);
	do {
		stream->latest = lane = winner(stream);
		if (!lane)
			return NULL;
		dropped = lane->next_dropped;
		lane->next_dropped = false;
		if (!dropped)
			tc_batch_event(&lane->batch, lane->next, &lane->indexer, &stream->event);
		pass_item(stream, lane);
	} while (dropped);
	if (TC_UNLIKELY(stream->event.lost))
		note_loss(&stream->event);
	return &stream->event;
}

/* It stops where a lane needs a new batch or meets a loss, which is left to the next call. */
static size_t take_plain_events(struct tc_stream *stream, struct tc_brief *briefs, size_t most)
{
	struct tc_tournament tournament = stream->tournament;
	struct tc_lane *const lanes = stream->lanes.items;
	const uint64_t ready_until = stream->ready_until;
	struct tc_brief *brief = briefs;

	for (; brief < briefs + most && tournament.winner.time <= ready_until; brief++) {
		struct tc_lane *lane = &lanes[tournament.winner.lane];
		const struct tc_item *item = lane->next;

		if (item + 1 == lane->end || (item[0].flags | item[1].flags) & TC_ITEM_LOSS)
			break;
		tc_brief_of(lane, tournament.winner.lane, item, brief);
		__builtin_prefetch(item + 24);
		lane->next = item + 1;
		tc_tournament_replay(&tournament, tc_tournament_time(item[1].time));
	}
	stream->tournament = tournament;
	return (size_t)(brief - briefs);
}

size_t tc_stream_next_many(struct tc_stream *stream, struct tc_brief *briefs, size_t most)
{
	const struct tc_event *first = tc_stream_next(stream);
	size_t more;

	if (!first)
		return 0;
	*briefs = (struct tc_brief){ first->time,
				     first->data,
				     { first->offset },
				     first->size,
				     (uint32_t)(stream->latest - stream->lanes.items) };
	if (!first->data)
		briefs->lost = first->lost;
	more = most >= TC_BULK_EVENTS ? tc_merge_in_bulk(stream, briefs + 1) : 0;
	return 1 + (more ? more : take_plain_events(stream, briefs + 1, most - 1));
}

const struct tc_lane_place *tc_stream_places(const struct tc_stream *stream)
{
	return stream->places;
}

const struct tc_event *tc_stream_peek(struct tc_stream *stream)
{
	const struct tc_lane *lane = stream->latest;

	if (!lane || !lane->next)
		return NULL;
	tc_batch_event(&lane->batch, lane->next, &lane->indexer, &stream->peeked);
	return &stream->peeked;
}

void tc_stream_drop_peeked(struct tc_stream *stream)
{
	if (stream->latest)
		stream->latest->next_dropped = true;
}

double tc_stream_progress(const struct tc_stream *stream)
{
	double passed = 0, all = 0;

	for (size_t i = 0; i < stream->lanes.count; i++) {
		passed += (double)__atomic_load_n(&stream->lanes.items[i].passed, __ATOMIC_RELAXED);
		all += (double)stream->lanes.items[i].stored_size;
	}
	return all > 0 ? TC_MIN(passed / all, 1) : 0;
}

void tc_stream_stop(struct tc_stream *stream)
{
	tc_ahead_stop(TC_TAKE(stream->ahead));
	stream->started = true;
	stream->tournament.winner.time = TC_TOURNAMENT_ENDED;
}

void tc_merge_free(struct tc_stream *stream)
{
	tc_stream_stop(stream);
	for (size_t i = 0; i < stream->lanes.count; i++)
		tc_lane_free(&stream->lanes.items[i]);
	for (size_t i = 0; i < TC_COUNT(stream->own_retired); i++)
		tc_batch_free(&stream->own_retired[i]);
	free(stream->lanes.items);
	free(TC_TAKE(stream->places));
	memset(&stream->lanes, 0, sizeof(stream->lanes));
	tc_tournament_free(&stream->tournament);
	stream->tournament = (struct tc_tournament){ .winner.time = TC_TOURNAMENT_ENDED };
	stream->latest = NULL;
}
