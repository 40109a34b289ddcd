#include "stream/cursor.h"

void tc_shared_batch_release(struct tc_shared_batch *chunk)
{
	if (chunk && !--chunk->references) {
		tc_batch_free(&chunk->batch);
		free(chunk);
	}
}

static void unload(struct tc_cpu_cursor *cursor)
{
	tc_shared_batch_release(cursor->chunk);
	cursor->chunk = NULL;
	cursor->at = 0;
}

/* Loads the run that starts at PAGE, or the first after it that is not damaged. */
static bool load(struct tc_cpu_cursor *cursor, uint64_t page)
{
	const struct tc_trace_buffer *buffer = cursor->indexer.buffer;
	struct tc_batch *batch;
	struct tc_error err;
	int got;

	if (!cursor->pages)
		cursor->pages = tc_pages_open(buffer->trace->reader, buffer->index_in_file,
					      cursor->indexer.cpu, &err);
	if (!cursor->chunk || cursor->chunk->references > 1) {
		unload(cursor);
		cursor->chunk = calloc(1, sizeof(*cursor->chunk));
	}
	if (cursor->chunk)
		cursor->chunk->references = 1;
	if (!cursor->pages || !cursor->chunk)
		return false;

	batch = &cursor->chunk->batch;
	if (page != cursor->next_page)
		tc_pages_seek(cursor->pages, page);
	while ((got = tc_pages_next(cursor->pages, &batch->run, &err)) < 0)
		tc_warn(cursor->log, "%s", err.message);
	if (!got) {
		batch->run.first = page;
		batch->run.count = 0;
	}
	if (tc_batch_index(batch, &cursor->indexer, &err))
		tc_warn(cursor->log, "%s", err.message);
	cursor->next_page = batch->run.first + batch->run.count;
	cursor->at = 0;
	return got;
}

const struct tc_item *tc_cpu_cursor_find_next(struct tc_cpu_cursor *cursor)
{
	for (;;) {
		const struct tc_batch *batch = cursor->chunk ? &cursor->chunk->batch : NULL;

		for (; batch && cursor->at < batch->count; cursor->at++)
			if (!(batch->items[cursor->at].flags & TC_ITEM_LOSS))
				return &batch->items[cursor->at];
		if (!load(cursor, batch ? batch->run.first + batch->run.count : 0))
			return NULL;
	}
}

/* Loads the nearest readable pages before LIMIT, and stands just before that page. */
static bool load_before(struct tc_cpu_cursor *cursor, uint64_t limit)
{
	for (uint64_t page = limit; page--;) {
		const struct tc_batch *batch;

		if (!load(cursor, page) || cursor->chunk->batch.run.first >= limit)
			continue;
		batch = &cursor->chunk->batch;
		while (cursor->at < batch->count &&
		       batch->run.first + batch->items[cursor->at].page /
						  cursor->indexer.layout.page_size <
			       limit)
			cursor->at++;
		return true;
	}
	unload(cursor);
	return false;
}

const struct tc_item *tc_cpu_cursor_previous(struct tc_cpu_cursor *cursor)
{
	while (cursor->chunk) {
		const struct tc_batch *batch = &cursor->chunk->batch;

		for (; cursor->at; cursor->at--)
			if (!(batch->items[cursor->at - 1].flags & TC_ITEM_LOSS))
				return &batch->items[cursor->at - 1];
		load_before(cursor, batch->run.first);
	}
	return NULL;
}

void tc_cpu_cursor_rewind(struct tc_cpu_cursor *cursor)
{
	unload(cursor);
}

void tc_cpu_cursor_to_end(struct tc_cpu_cursor *cursor)
{
	if (load(cursor, 0))
		load_before(cursor, tc_pages_count(cursor->pages));
}

static bool holds_page(const struct tc_shared_batch *chunk, uint64_t page)
{
	return chunk && page - chunk->batch.run.first < chunk->batch.run.count;
}

const struct tc_item *tc_cpu_cursor_seek(struct tc_cpu_cursor *cursor, uint64_t page,
					 uint64_t offset)
{
	const struct tc_batch *batch;
	size_t low = 0, high;

	if (!holds_page(cursor->chunk, page) &&
	    (!load(cursor, page) || !holds_page(cursor->chunk, page)))
		return NULL;
	batch = &cursor->chunk->batch;
	for (high = batch->count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const struct tc_item *item = &batch->items[middle];

		if (batch->run.offset + item->page + item->at + item->header_size + item->size <=
		    offset)
			low = middle + 1;
		else
			high = middle;
	}
	cursor->at = low;
	return low < batch->count ? tc_cpu_cursor_next(cursor) : NULL;
}

void tc_cpu_cursor_free(struct tc_cpu_cursor *cursor)
{
	unload(cursor);
	tc_pages_free(cursor->pages);
}

struct tc_cpu_cursor *tc_cursor_at(struct tc_map *cursors, const struct tc_event *event)
{
	struct tc_cpu_cursor *cursor = tc_map_obtain(
		cursors, (uint64_t)event->buffer->index << 32 | event->cpu, sizeof(*cursor));
	const struct tc_trace_buffer *buffer = event->buffer;

	if (!cursor)
		return NULL;
	if (!cursor->indexer.buffer)
		cursor->indexer = tc_indexer(buffer, event->cpu);
	return tc_cpu_cursor_seek(cursor,
				  tc_reader_page_at(buffer->trace->reader, buffer->index_in_file,
						    event->cpu, event->offset),
				  event->offset)
		       ? cursor
		       : NULL;
}

bool tc_cpu_cursor_take(struct tc_cpu_cursor *cursor, uint64_t since, struct tc_event *event)
{
	const struct tc_item *item = tc_cpu_cursor_next(cursor);

	if (!item)
		return false;
	tc_batch_event(&cursor->chunk->batch, item, &cursor->indexer, event);
	cursor->at++;
	return event->time <= since || !event->starts_page ||
	       !tc_batch_lost(&cursor->indexer, event->page);
}

static void free_cursor(void *cursor)
{
	tc_cpu_cursor_free(cursor);
	free(cursor);
}

void tc_cursors_free(struct tc_map *cursors)
{
	tc_map_free(cursors, free_cursor);
}
