/* A place among one CPU's stored events that moves either way, apart from the stream's walk. */
#pragma once

#include "stream/batch.h"

/* A batch, shared by its cursor and the records that point into it. */
struct tc_shared_batch {
	struct tc_batch batch;
	size_t references;
};

void tc_shared_batch_release(struct tc_shared_batch *chunk);

struct tc_cpu_cursor {
	struct tc_shared_batch *chunk; /* NULL before the first read */
	size_t at;		       /* the item that comes next, going forward */
	struct tc_indexer indexer;
	const struct tc_log *log; /* is told of damage; may be NULL */
	struct tc_pages *pages;
	uint64_t next_page; /* where `pages` stands */
};

/* These lend the next or the previous event, without moving past it; NULL at that end. */
const struct tc_item *tc_cpu_cursor_find_next(struct tc_cpu_cursor *cursor);
const struct tc_item *tc_cpu_cursor_previous(struct tc_cpu_cursor *cursor);

static inline const struct tc_item *tc_cpu_cursor_next(struct tc_cpu_cursor *cursor)
{
	const struct tc_shared_batch *chunk = cursor->chunk;

	if (TC_LIKELY(chunk && cursor->at < chunk->batch.count &&
		      !(chunk->batch.items[cursor->at].flags & TC_ITEM_LOSS)))
		return &chunk->batch.items[cursor->at];
	return tc_cpu_cursor_find_next(cursor);
}

void tc_cpu_cursor_rewind(struct tc_cpu_cursor *cursor);
void tc_cpu_cursor_to_end(struct tc_cpu_cursor *cursor);
/* Moves to the event on PAGE that covers OFFSET, and lends it; NULL if there is none. */
const struct tc_item *tc_cpu_cursor_seek(struct tc_cpu_cursor *cursor, uint64_t page,
					 uint64_t offset);
void tc_cpu_cursor_free(struct tc_cpu_cursor *cursor);

/* For looking ahead of a walk. CURSORS, which starts zeroed, keeps one for each buffer and CPU. */

/* Lends a cursor at a stored EVENT, on its CPU; NULL if there can be none. */
struct tc_cpu_cursor *tc_cursor_at(struct tc_map *cursors, const struct tc_event *event);
/* Gives the next event and moves past it. False at the end, or at a loss that is after SINCE. */
bool tc_cpu_cursor_take(struct tc_cpu_cursor *cursor, uint64_t since, struct tc_event *event);
void tc_cursors_free(struct tc_map *cursors);
