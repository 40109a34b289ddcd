/*
 * Items of the walk, many at once. They are kept small because they pass between threads: where
 * cores share no cache, each line that crosses costs more than all the work on its events.
 */
#pragma once

#include "stream/stream.h"

struct tc_brief {
	uint64_t time;
	const uint8_t *data; /* NULL for a loss */
	union {
		uint64_t offset;
		int64_t lost;
	};
	uint32_t size;
	uint32_t lane;
};

/* Room for so many items lets the merge take its quicker way. */
#define TC_BULK_EVENTS 1024

struct tc_lane_place {
	const struct tc_trace_buffer *buffer;
	uint32_t cpu;
};

/*
 * Up to MOST of the next items, whose data is lent until the next call; 0 at the end. They cannot
 * be peeked past. tc_stream_loss_ahead holds for all of them.
 */
size_t tc_stream_next_many(struct tc_stream *stream, struct tc_brief *briefs, size_t most);
/* By lane, once the walk has begun. */
const struct tc_lane_place *tc_stream_places(const struct tc_stream *stream);

/* The part of tc_brief_expand that needs no look at the record. */
static inline void tc_brief_place(const struct tc_brief *brief, const struct tc_lane_place *place,
				  struct tc_event *event)
{
	event->time = brief->time;
	event->data = brief->data;
	event->size = brief->size;
	event->cpu = place->cpu;
	event->buffer = place->buffer;
	event->offset = brief->offset;
}

/* Sets the members of EVENT before `page`. */
static inline void tc_brief_expand(const struct tc_brief *brief, const struct tc_lane_place *places,
				   struct tc_event *event)
{
	const struct tc_lane_place *place = &places[brief->lane];
	const struct tc_catalog *catalog = place->buffer->trace->catalog;

	tc_brief_place(brief, place, event);
	event->format = brief->data ? tc_catalog_by_id(catalog, tc_common_type(brief->data,
									       catalog->big_endian))
				    : NULL;
	event->lost = brief->data ? 0 : brief->lost;
}
