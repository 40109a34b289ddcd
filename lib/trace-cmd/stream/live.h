/*
 * Feeds a stream with pages that are still being made. It goes in rounds: the caller adds all that
 * each CPU holds, ends the round, and takes from the stream what is ready. An event is ready once a
 * whole round has passed since a later one was seen, so no clock has to be read or understood.
 */
#pragma once

#include "stream/stream.h"

struct tc_live;

/* META, BUFFERS' strings and LOG must outlive it. */
struct tc_live *tc_live_new(struct tc_metadata *meta, const struct tc_buffer_info *buffers,
			    size_t buffer_count, const struct tc_log *log, struct tc_error *err);
void tc_live_free(struct tc_live *live);

/* Lends the stream, which has one trace. It gives no item while none is ready. */
struct tc_stream *tc_live_stream(const struct tc_live *live);

/* Copies one page. */
int tc_live_add_page(struct tc_live *live, size_t buffer, uint32_t cpu, const void *page,
		     struct tc_error *err);
/* Says that this CPU holds more than the round took, so that nothing overtakes the rest. */
void tc_live_more_waits(struct tc_live *live, size_t buffer, uint32_t cpu);
/* The bytes of one CPU's pages that were added and have not been walked. */
size_t tc_live_backlog(const struct tc_live *live, size_t buffer, uint32_t cpu);

/* LAST: nothing is being written any more, so only tc_live_more_waits holds events back. */
int tc_live_end_round(struct tc_live *live, bool last, struct tc_error *err);
