/* What stream.c, which opens the traces, shares with merge.c and live.c, which walk them. */
#pragma once

#include "stream/ahead.h"
#include "stream/brief.h"
#include "stream/tournament.h"

struct tc_stream_trace {
	struct tc_trace trace;
	char *path;
	const struct tc_sieve *sieve;
	bool has_damaged_pages; /* read and written atomically */
};

struct tc_stream_buffer {
	struct tc_trace_buffer buffer;
	bool skipped_cpus[];
};

struct tc_stream {
	struct tc_tournament tournament;
	uint64_t ready_until;	/* later items wait for a live trace's next round */
	uint64_t window_length; /* see bulk_merge.c */
	struct tc_lane *latest; /* the lane of the latest item; NULL before the first */
	struct tc_event event, peeked;
	TC_ARRAY(struct tc_lane) lanes; /* in the order that breaks ties */
	struct tc_lane_place *places;	/* apart, since another thread reads them */
	/* Used-up batches, kept while the latest and the peeked item may point into them. */
	struct tc_batch own_retired[2];
	/* Where the merge puts those, in turn, and counts each trace's gaps: a relay has its own.
	 */
	struct tc_batch *retired;
	size_t retired_count, retired_limit;
	size_t *losses_ahead; /* NULL: in the traces */
	struct tc_ahead *ahead;
	struct tc_damage damage;
	bool started;

	const struct tc_log *log;
	TC_ARRAY(struct tc_stream_trace *) traces;
	TC_ARRAY(struct tc_stream_buffer *) buffers;
	uint64_t from, to;
	unsigned reader_threads;
};

int tc_stream_add_live(struct tc_stream *stream, struct tc_metadata *meta,
		       const struct tc_buffer_info *buffers, size_t count, struct tc_error *err);

/* Makes the lanes, and loads their first batches. So many THREADS will read ahead. */
int tc_merge_start(struct tc_stream *stream, unsigned threads, struct tc_error *err);
/* The same unless that is done. A failure counts as damage. */
void tc_merge_start_once(struct tc_stream *stream, unsigned threads);
/* Has the merge use the stream's own members again, and not a relay's. */
void tc_merge_take_back(struct tc_stream *stream);
/* Finds the earliest item again, after lanes were filled from outside. */
int tc_merge_restart(struct tc_stream *stream, struct tc_error *err);
void tc_merge_free(struct tc_stream *stream);

/* Takes fewer than TC_BULK_EVENTS events. It may take none, though some are ready. */
size_t tc_merge_in_bulk(struct tc_stream *stream, struct tc_brief *briefs);

static inline void tc_brief_of(const struct tc_lane *lane, size_t number,
			       const struct tc_item *item, struct tc_brief *brief)
{
	const size_t place = (size_t)item->page + item->at;

	brief->time = item->time;
	brief->data = (const uint8_t *)lane->batch.run.bytes.data + place + item->header_size;
	brief->offset = lane->batch.run.offset + place;
	brief->size = item->size;
	brief->lane = (uint32_t)number;
}
