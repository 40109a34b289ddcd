#include "stream/seek.h"

void tc_seek_time(struct tc_pages *pages, const struct tc_page_layout *layout,
		  const struct tc_clock *clock, uint32_t cpu, uint64_t time,
		  struct tc_page_run *run)
{
	uint64_t low = 0, high = tc_pages_count(pages);
	struct tc_error ignored;

	while (high - low > 1) {
		const uint64_t middle = low + (high - low) / 2;

		tc_pages_seek(pages, middle);
		if (tc_pages_next(pages, run, &ignored) > 0 &&
		    tc_clock_correct(clock, cpu, tc_page_time(layout, run->bytes.data)) < time)
			low = middle;
		else
			high = middle;
	}
	run->count = 0;
	tc_pages_seek(pages, low);
}
