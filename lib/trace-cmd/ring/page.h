/* One page of the kernel's ring buffer, and a walk over its records. */
#pragma once

#include "base/bytes.h"

struct tc_page_layout {
	uint32_t page_size; /* at least TC_MIN_PAGE_SIZE */
	uint8_t long_size;  /* the kernel's, 4 or 8 */
	bool big_endian;
};

/* A record's first word holds a type and the time since the record before. */
enum {
	TC_RECORD_LONG = 0, /* the next word is its length */
	TC_RECORD_LONGEST_SHORT = 28,
	TC_RECORD_PADDING = 29,
	TC_RECORD_TIME_EXTEND = 30,
	TC_RECORD_TIME_STAMP = 31,
};

#define TC_RECORD_TYPE_BITS 5
#define TC_RECORD_DELTA_BITS 27
#define TC_RECORD_DELTA_MASK ((UINT32_C(1) << TC_RECORD_DELTA_BITS) - 1)

/* The page header's commit word. */
#define TC_PAGE_LENGTH_MASK ((UINT32_C(1) << 27) - 1)
#define TC_PAGE_LOST_EVENTS (UINT32_C(1) << 31)
#define TC_PAGE_LOST_COUNTED (UINT32_C(1) << 30)

/* Events were lost, but the page had no room to say how many. */
#define TC_PAGE_LOST_UNKNOWN (-1)

struct tc_page_walk {
	const uint8_t *page;
	uint32_t at, end; /* offsets in the page */
	uint64_t time;
	int64_t lost; /* before this page: 0, a count or TC_PAGE_LOST_UNKNOWN */
	bool big_endian;
	const char *damage; /* why the walk ended early, at offset `at`; else NULL */
};

struct tc_page_record {
	uint64_t time;
	const uint8_t *data; /* lent by the page */
	uint32_t size;
	uint32_t offset; /* of its first word in the page */
};

static inline uint32_t tc_page_header_size(const struct tc_page_layout *layout)
{
	return 8U + layout->long_size;
}

static inline uint64_t tc_page_time(const struct tc_page_layout *layout, const void *page)
{
	return tc_load64(page, layout->big_endian);
}

/* PAGE holds layout->page_size bytes, of any content. */
void tc_page_walk_start(struct tc_page_walk *walk, const struct tc_page_layout *layout,
			const void *page);

/* tc_page_next for every type of record; it keeps the common one inline. */
bool tc_page_next_any(struct tc_page_walk *walk, struct tc_page_record *record);

static inline uint32_t tc_record_type(uint32_t word, bool big_endian)
{
	return big_endian ? word >> TC_RECORD_DELTA_BITS : word & ((1U << TC_RECORD_TYPE_BITS) - 1);
}

static inline uint32_t tc_record_delta(uint32_t word, bool big_endian)
{
	return big_endian ? word & TC_RECORD_DELTA_MASK : word >> TC_RECORD_TYPE_BITS;
}

/* Gives the next event; false at the end of the page. */
static inline bool tc_page_next(struct tc_page_walk *walk, struct tc_page_record *record)
{
	const uint32_t at = walk->at;

	if (TC_LIKELY(at + 4 <= walk->end)) {
		const uint32_t word = tc_load32(walk->page + at, walk->big_endian);
		const uint32_t type = tc_record_type(word, walk->big_endian), size = 4 * type;

		if (TC_LIKELY(type - 1 < TC_RECORD_LONGEST_SHORT && at + 4 + size <= walk->end)) {
			walk->time += tc_record_delta(word, walk->big_endian);
			walk->at = at + 4 + size;
			*record = (struct tc_page_record){ walk->time, walk->page + at + 4, size,
							   at };
			return true;
		}
	}
	return tc_page_next_any(walk, record);
}

/* The events in a page, up to any damage. LOST, if not NULL, gets the page's loss mark. */
uint32_t tc_page_count(const struct tc_page_layout *layout, const void *page, int64_t *lost);
