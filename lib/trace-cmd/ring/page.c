#include "ring/page.h"

/* An absolute stamp holds 59 bits; the rest carry over from the time before. */
#define STAMP_BITS 59

void tc_page_walk_start(struct tc_page_walk *walk, const struct tc_page_layout *layout,
			const void *page)
{
	const uint8_t *bytes = page;
	const uint32_t header = tc_page_header_size(layout);
	const uint64_t commit = tc_load(bytes + 8, layout->long_size, layout->big_endian);
	const uint32_t end = header + (uint32_t)(commit & TC_PAGE_LENGTH_MASK);

	*walk = (struct tc_page_walk){
		.page = bytes,
		.at = header,
		.end = end,
		.time = tc_page_time(layout, page),
		.big_endian = layout->big_endian,
	};
	if (end > layout->page_size) {
		walk->at = walk->end = 0;
		walk->damage = "the page claims more data than it can hold";
		return;
	}
	if (!(commit & TC_PAGE_LOST_EVENTS))
		return;
	if (commit & TC_PAGE_LOST_COUNTED && end + layout->long_size <= layout->page_size)
		walk->lost = (int64_t)tc_load(bytes + end, layout->long_size, layout->big_endian);
	if (walk->lost <= 0)
		walk->lost = TC_PAGE_LOST_UNKNOWN;
}

static bool stop_at_damage(struct tc_page_walk *walk, const char *damage)
{
	walk->end = walk->at;
	walk->damage = damage;
	return false;
}

static uint64_t absolute_time(uint64_t stamp, uint64_t before)
{
	const uint64_t top = before >> STAMP_BITS << STAMP_BITS;

	if (!top)
		return stamp;
	stamp |= top;
	return stamp < before ? stamp + (UINT64_C(1) << STAMP_BITS) : stamp;
}

bool tc_page_next_any(struct tc_page_walk *walk, struct tc_page_record *record)
{
	while (walk->at + 4 <= walk->end) {
		const uint32_t at = walk->at, left = walk->end - at;
		const uint32_t word = tc_load32(walk->page + at, walk->big_endian);
		const uint32_t type = tc_record_type(word, walk->big_endian);
		const uint32_t delta = tc_record_delta(word, walk->big_endian);
		const uint64_t next =
			left >= 8 ? tc_load32(walk->page + at + 4, walk->big_endian) : 0;
		uint64_t length = 4 + 4 * type, header = 4;

		/* Padding with no time fills the rest of the page. */
		if (type == TC_RECORD_PADDING && (!delta || 4 + next > left))
			break;
		if (type >= TC_RECORD_TIME_EXTEND) {
			length = 8;
		} else if (type == TC_RECORD_LONG || type == TC_RECORD_PADDING) {
			length = 4 + ((next + 3) & ~UINT64_C(3));
			header = 8;
		}
		if (length > left)
			return stop_at_damage(walk, "a record runs past the end of its page");
		if (length < header)
			return stop_at_damage(walk, "a record has no length");
		walk->at += (uint32_t)length;

		if (type == TC_RECORD_TIME_STAMP)
			walk->time =
				absolute_time(next << TC_RECORD_DELTA_BITS | delta, walk->time);
		else if (type == TC_RECORD_TIME_EXTEND)
			walk->time += next << TC_RECORD_DELTA_BITS | delta;
		else
			walk->time += delta;
		if (type <= TC_RECORD_LONGEST_SHORT) {
			*record = (struct tc_page_record){ walk->time, walk->page + at + header,
							   (uint32_t)(length - header), at };
			return true;
		}
	}
	walk->end = walk->at;
	return false;
}

uint32_t tc_page_count(const struct tc_page_layout *layout, const void *page, int64_t *lost)
{
	struct tc_page_record record;
	struct tc_page_walk walk;
	uint32_t count = 0;

	tc_page_walk_start(&walk, layout, page);
	while (tc_page_next(&walk, &record))
		count++;
	if (lost)
		*lost = walk.lost;
	return count;
}
