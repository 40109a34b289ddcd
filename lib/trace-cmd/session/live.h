/*
 * The destination that is a reader in this very process. It needs no recorders: it takes the
 * kernel's pages itself, round after round, and merges them by time.
 */
#pragma once

#include "session/destination.h"
#include "stream/live.h"

struct tc_live_reader {
	/* Before tracing starts. LIVE is lent until the destination is freed. */
	int (*begin)(void *context, struct tc_live *live, struct tc_error *err);
	/*
	 * Takes every event that the stream has ready, and writes out what it made of them. Returns
	 * 0 to go on, 1 to end the recording, or -1; after those two it is not called again.
	 */
	int (*read)(void *context, struct tc_live *live, struct tc_error *err);
	/* After the last read, while the trace's metadata is still there. May be NULL. */
	int (*end)(void *context, const struct tc_ending *ending, struct tc_error *err);
	void *context;
	uint64_t interval_us; /* between rounds; 0 is the default. An event waits for two. */
	bool guarded; /* see tc_page_queues_guard; the caller hides that thread from the trace */
};

/* READER is copied. LOG must outlive the destination. */
struct tc_destination *tc_live_destination(const struct tc_live_reader *reader,
					   const struct tc_log *log, struct tc_error *err);
