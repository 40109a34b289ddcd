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
	bool is_relayed; /* a relay is one of those */
};

int tc_stream_add_live(struct tc_stream *stream, struct tc_metadata *meta,
		       const struct tc_buffer_info *buffers, size_t count, struct tc_error *err);

/* Makes the lanes, and loads their first batches. */
int tc_merge_start(struct tc_stream *stream, struct tc_error *err);
/* The same unless that is done. A failure counts as damage. */
void tc_merge_start_once(struct tc_stream *stream);
/* Has the merge use the stream's own members again, and not a relay's. */
void tc_merge_take_back(struct tc_stream *stream);
/* Finds the earliest item again, after lanes were filled from outside. */
int tc_merge_restart(struct tc_stream *stream, struct tc_error *err);
void tc_merge_free(struct tc_stream *stream);
