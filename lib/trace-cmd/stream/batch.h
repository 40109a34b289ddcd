/* A run of one CPU's pages, with an index of the events and losses that the walk wants from it. */
#pragma once

#include "ring/page.h"
#include "stream/stream.h"

enum {
	TC_ITEM_LOSS = 1,
	TC_ITEM_STARTS_PAGE = 2,
	TC_ITEM_FOLLOWS_SKIPPED = 4,
};

struct tc_item {
	uint64_t time;
	uint32_t page; /* its page's place in the run */
	uint32_t at;   /* the place of its first word in that page */
	uint32_t size;
	uint16_t id;
	uint8_t header_size;
	uint8_t flags;
};

/* The zero value is an empty batch. */
struct tc_batch {
	struct tc_page_run run;
	struct tc_item *items;
	size_t count, capacity;
	bool has_losses;
};

/* Indexes one CPU's runs, one after another. */
struct tc_indexer {
	const struct tc_trace_buffer *buffer;
	const struct tc_catalog *catalog;
	uint32_t cpu;
	struct tc_page_layout layout;
	const struct tc_sieve *sieve; /* may be NULL */
	uint64_t from, to;

	struct tc_item held; /* for TC_SIFT_LATEST; its size is 0 if there is none */
	bool after_skipped;
	bool past_range;
};

/* Wants everything. */
struct tc_indexer tc_indexer(const struct tc_trace_buffer *buffer, uint32_t cpu);

/* Replaces the batch's items with those of its run. After -1 it holds all that could be read. */
int tc_batch_index(struct tc_batch *batch, struct tc_indexer *indexer, struct tc_error *err);
void tc_batch_free(struct tc_batch *batch);

int64_t tc_batch_lost(const struct tc_indexer *indexer, const uint8_t *page);

static inline void tc_batch_event(const struct tc_batch *batch, const struct tc_item *item,
				  const struct tc_indexer *indexer, struct tc_event *event)
{
	const uint8_t *page = (const uint8_t *)batch->run.bytes.data + item->page;

	event->time = item->time;
	event->data = page + item->at + item->header_size;
	event->size = item->size;
	event->cpu = indexer->cpu;
	event->format = tc_catalog_by_id(indexer->catalog, item->id);
	event->buffer = indexer->buffer;
	event->lost = 0;
	event->offset = batch->run.offset + item->page + item->at;
	event->page = page;
	event->page_offset = item->at;
	event->starts_page = item->flags & TC_ITEM_STARTS_PAGE;
	event->follows_skipped = item->flags & TC_ITEM_FOLLOWS_SKIPPED;
	if (TC_UNLIKELY(item->flags & TC_ITEM_LOSS)) {
		event->data = NULL;
		event->format = NULL;
		event->lost = tc_batch_lost(indexer, page);
	}
}
