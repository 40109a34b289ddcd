/* Erases from each event what must not be stored, before its page goes anywhere. */
#pragma once

#include "ring/page.h"

/* The first member of its kind's own state. */
struct tc_trimmer {
	void (*trim)(const struct tc_trimmer *self, uint8_t *record, uint32_t size);
};

/* TRIMMER may be NULL. */
static inline void tc_trim_page(const struct tc_trimmer *trimmer,
				const struct tc_page_layout *layout, uint8_t *page)
{
	struct tc_page_record record;
	struct tc_page_walk walk;

	if (!trimmer)
		return;
	tc_page_walk_start(&walk, layout, page);
	while (tc_page_next(&walk, &record))
		trimmer->trim(trimmer, page + (record.data - page), record.size);
}
