/*
 * Any bytes as a ring-buffer page. What the walker finds must survive being built into a new page.
 */
#include "base/metadata.h"
#include "ring/builder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void check_rebuilt(const struct tc_page_layout *layout, const uint8_t *page,
			  const uint8_t *rebuilt, uint32_t count)
{
	struct tc_page_record before, after;
	struct tc_page_walk old, new;

	tc_page_walk_start(&old, layout, page);
	tc_page_walk_start(&new, layout, rebuilt);
	for (; count; count--) {
		require(tc_page_next(&old, &before) && tc_page_next(&new, &after));
		require(before.time == after.time && before.size == after.size);
		require(memcmp(before.data, after.data, before.size) == 0);
	}
	require(!tc_page_next(&new, &after) && !new.damage);
}

static void walk_page(const struct tc_page_layout *layout, const uint8_t *page)
{
	TC_AUTO_FREE uint8_t *rebuilt = malloc(layout->page_size);
	struct tc_page_builder builder;
	struct tc_page_record record;
	struct tc_page_walk walk;
	uint32_t count = 0;
	bool fits = true;

	tc_page_walk_start(&walk, layout, page);
	tc_page_builder_start(&builder, layout, rebuilt, walk.lost);
	for (; tc_page_next(&walk, &record); count++) {
		require(record.data > page &&
			record.data + record.size <= page + layout->page_size);
		fits = fits && tc_page_builder_add(&builder, record.time, record.data, record.size);
	}
	require(count == tc_page_count(layout, page, NULL));
	tc_page_builder_end(&builder);
	check_rebuilt(layout, page, rebuilt, builder.events);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (int form = 0; form < 4 && size >= TC_MIN_PAGE_SIZE; form++)
		walk_page(&(struct tc_page_layout){ (uint32_t)size, form & 1 ? 4 : 8, form & 2 },
			  data);
	return 0;
}
