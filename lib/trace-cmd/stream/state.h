/* What stream.c, which opens the files, shares with merge.c, which walks them. */
#pragma once

#include "stream/ahead.h"
#include "stream/tournament.h"

struct tc_stream_trace {
	struct tc_trace trace;
	char *path;
	const struct tc_sieve *sieve;
};

struct tc_stream_buffer {
	struct tc_trace_buffer buffer;
	size_t losses_ahead; /* its lanes whose next item is a loss */
	bool skipped_cpus[];
};

struct tc_stream {
	struct tc_tournament tournament;
	struct tc_lane *latest; /* the lane of the latest item; NULL before the first */
	struct tc_event event, peeked;
	TC_ARRAY(struct tc_lane) lanes; /* in the order that breaks ties */
	/* Used-up batches, kept while the latest and the peeked item may point into them. */
	struct tc_batch retired[2];
	size_t retired_count;
	struct tc_ahead *ahead;
	struct tc_damage damage;
	bool started;

	const struct tc_log *log;
	TC_ARRAY(struct tc_stream_trace *) traces;
	TC_ARRAY(struct tc_stream_buffer *) buffers;
	uint64_t from, to;
	unsigned reader_threads;
};

void tc_merge_free(struct tc_stream *stream);
