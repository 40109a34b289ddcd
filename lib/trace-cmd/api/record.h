/* Records for other programs. Each keeps its chunk of pages alive, so it outlives the cursor. */
#pragma once

#include "api/trace-cmd.h"
#include "stream/cursor.h"

/* Describes ITEM in RECORD, which is new or was filled before; it then holds the item's chunk. */
static inline void tc_api_record_fill(struct tep_record *record, const struct tc_cpu_cursor *cursor,
				      const struct tc_item *item, uint64_t time_offset)
{
	struct tc_shared_batch *chunk = cursor->chunk;
	uint8_t *page = (uint8_t *)chunk->batch.run.bytes.data + item->page;

	if (TC_UNLIKELY(record->priv != chunk)) {
		chunk->references++;
		tc_shared_batch_release(record->priv);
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
