/* Finding a time among one CPU's pages, by bisection. */
#pragma once

#include "container/reader.h"
#include "ring/page.h"
#include "stream/clock.h"

/*
 * Moves PAGES to the last page that starts before TIME, or else to the first.
 * A page that cannot be read counts as later. RUN is only scratch space, and is left without pages.
 */
void tc_seek_time(struct tc_pages *pages, const struct tc_page_layout *layout,
		  const struct tc_clock *clock, uint32_t cpu, uint64_t time,
		  struct tc_page_run *run);
