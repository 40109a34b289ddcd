/* Builds a ring-buffer page that reads like one of the kernel's. */
#pragma once

#include "ring/page.h"

struct tc_page_builder {
	struct tc_page_layout layout;
	uint8_t *page;
	uint32_t used;
	uint32_t events;
	uint64_t time;
	int64_t lost;
};

/* PAGE is the caller's, of layout->page_size bytes. LOST is the mark to put before its events. */
void tc_page_builder_start(struct tc_page_builder *builder, const struct tc_page_layout *layout,
			   void *page, int64_t lost);

/*
 * Adds a record, padded to a multiple of four bytes. False if it belongs on a new page; false on an
 * empty page means that it is too big for any.
 */
bool tc_page_builder_add(struct tc_page_builder *builder, uint64_t time, const void *data,
			 uint32_t size);

/* Completes the header and zeroes the unused part. */
void tc_page_builder_end(struct tc_page_builder *builder);

/*
 * Adds the events of the page MORE to those of PAGE, of which only the header and the unused part
 * change. Gives where that part began, or 0 if the two must stay apart: the events do not fit, or a
 * page is empty, damaged or marks a loss. After 0, PAGE holds the events that it held.
 */
uint32_t tc_page_merge(const struct tc_page_layout *layout, void *page, const void *more);
