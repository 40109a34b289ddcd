#include "ring/builder.h"

#define LONGEST_DELTA_BITS (TC_RECORD_DELTA_BITS + 32)

void tc_page_builder_start(struct tc_page_builder *builder, const struct tc_page_layout *layout,
			   void *page, int64_t lost)
{
	*builder = (struct tc_page_builder){
		.layout = *layout,
		.page = page,
		.used = tc_page_header_size(layout),
		.lost = lost,
	};
	memset(page, 0, builder->used);
}

static void add_word(struct tc_page_builder *builder, uint32_t word)
{
	if (builder->layout.big_endian != TC_HOST_BIG_ENDIAN)
		word = __builtin_bswap32(word);
	memcpy(builder->page + builder->used, &word, sizeof(word));
	builder->used += sizeof(word);
}

static void add_header(struct tc_page_builder *builder, uint32_t type, uint32_t delta)
{
	add_word(builder, builder->layout.big_endian ? type << TC_RECORD_DELTA_BITS | delta
						     : delta << TC_RECORD_TYPE_BITS | type);
}

bool tc_page_builder_add(struct tc_page_builder *builder, uint64_t time, const void *data,
			 uint32_t size)
{
	const uint64_t padded = (size + UINT64_C(3)) & ~UINT64_C(3);
	const bool is_long = !padded || padded > 4 * TC_RECORD_LONGEST_SHORT;
	uint64_t delta = builder->events ? time - builder->time : 0;
	const bool extends = delta > TC_RECORD_DELTA_MASK;
	/* The count of lost events goes after the data, unless a lone record needs its place. */
	const uint32_t count_size =
		builder->lost > 0 && builder->events ? builder->layout.long_size : 0;

	if (delta >> LONGEST_DELTA_BITS ||
	    builder->used + (extends ? 8 : 0) + (is_long ? 8 : 4) + padded + count_size >
		    builder->layout.page_size)
		return false;
	if (!builder->events++)
		tc_store(builder->page, 8, builder->layout.big_endian, time);
	if (extends) {
		add_header(builder, TC_RECORD_TIME_EXTEND, delta & TC_RECORD_DELTA_MASK);
		add_word(builder, (uint32_t)(delta >> TC_RECORD_DELTA_BITS));
		delta = 0;
	}
	add_header(builder, is_long ? TC_RECORD_LONG : (uint32_t)padded / 4, (uint32_t)delta);
	if (is_long)
		add_word(builder, (uint32_t)padded + 4);
	memcpy(builder->page + builder->used, data, size);
	memset(builder->page + builder->used + size, 0, (size_t)(padded - size));
	builder->used += (uint32_t)padded;
	builder->time = time;
	return true;
}

void tc_page_builder_end(struct tc_page_builder *builder)
{
	const struct tc_page_layout *layout = &builder->layout;
	const uint32_t left = layout->page_size - builder->used;
	uint64_t commit = builder->used - tc_page_header_size(layout);

	memset(builder->page + builder->used, 0, left);
	if (builder->lost)
		commit |= TC_PAGE_LOST_EVENTS;
	if (builder->lost > 0 && left >= layout->long_size) {
		commit |= TC_PAGE_LOST_COUNTED;
		tc_store(builder->page + builder->used, layout->long_size, layout->big_endian,
			 (uint64_t)builder->lost);
	}
	tc_store(builder->page + 8, layout->long_size, layout->big_endian, commit);
}

uint32_t tc_page_merge(const struct tc_page_layout *layout, void *page, const void *more)
{
	struct tc_page_builder builder = { .layout = *layout, .page = page };
	struct tc_page_record record;
	struct tc_page_walk old, new;

	tc_page_walk_start(&old, layout, page);
	while (tc_page_next(&old, &record))
		builder.events++;
	tc_page_walk_start(&new, layout, more);
	if (!builder.events || old.damage || old.lost || new.lost)
		return 0;
	builder.used = old.end;
	builder.time = old.time;
	while (tc_page_next(&new, &record))
		if (!tc_page_builder_add(&builder, record.time, record.data, record.size))
			return 0;
	if (new.damage || builder.used == old.end)
		return 0;
	tc_page_builder_end(&builder);
	return old.end;
}
