/* A place among one CPU's events that moves either way, and hands out records that outlive it. */
#pragma once

#include "api/trace-cmd.h"
#include "stream/batch.h"

/* A batch, shared by its cursor and the records that point into it. */
struct tc_api_chunk {
	struct tc_batch batch;
	size_t references;
};

void tc_api_chunk_release(struct tc_api_chunk *chunk);

struct tc_api_cursor {
	struct tc_api_chunk *chunk; /* NULL before the first read */
	size_t at;		    /* the item that comes next, going forward */
	struct tc_indexer indexer;
	struct tc_pages *pages;
	uint64_t next_page; /* where `pages` stands */
};

/* These lend the next or the previous event, without moving past it; NULL at that end. */
const struct tc_item *tc_api_cursor_find_next(struct tc_api_cursor *cursor);
const struct tc_item *tc_api_cursor_previous(struct tc_api_cursor *cursor);

static inline const struct tc_item *tc_api_cursor_next(struct tc_api_cursor *cursor)
{
	const struct tc_api_chunk *chunk = cursor->chunk;

	if (TC_LIKELY(chunk && cursor->at < chunk->batch.count &&
		      !(chunk->batch.items[cursor->at].flags & TC_ITEM_LOSS)))
		return &chunk->batch.items[cursor->at];
	return tc_api_cursor_find_next(cursor);
}

void tc_api_cursor_rewind(struct tc_api_cursor *cursor);
void tc_api_cursor_to_end(struct tc_api_cursor *cursor);
/* Moves to the event on PAGE that covers OFFSET, and lends it; NULL if there is none. */
const struct tc_item *tc_api_cursor_seek(struct tc_api_cursor *cursor, uint64_t page,
					 uint64_t offset);
void tc_api_cursor_free(struct tc_api_cursor *cursor);

/* Describes ITEM in RECORD, which is new or was filled before; it then holds the item's chunk. */
static inline void tc_api_record_fill(struct tep_record *record, const struct tc_api_cursor *cursor,
				      const struct tc_item *item, uint64_t time_offset)
{
	struct tc_api_chunk *chunk = cursor->chunk;
	uint8_t *page = (uint8_t *)chunk->batch.run.bytes.data + item->page;

	if (TC_UNLIKELY(record->priv != chunk)) {
		chunk->references++;
		tc_api_chunk_release(record->priv);
	}
	*record = (struct tep_record){
		.ts = item->time + time_offset,
		.offset = chunk->batch.run.offset + item->page + item->at,
		.record_size = (int)(item->header_size + item->size),
		.size = (int)item->size,
		.data = page + item->at + item->header_size,
		.cpu = (int)cursor->indexer.cpu,
		.ref_count = 1,
		.priv = chunk,
	};
	if (item->flags & TC_ITEM_STARTS_PAGE)
		record->missed_events = tc_batch_lost(&cursor->indexer, page);
}
