/* A CPU's compressed pages are a count and a series of blocks, called chunks. */
#pragma once

#include "container/contents.h"

struct tc_chunk {
	uint64_t offset;
	uint32_t packed_size, plain_size;
};

static inline uint64_t tc_chunk_end(const struct tc_chunk *chunk)
{
	return chunk->offset + TC_BLOCK_HEADER_SIZE + chunk->packed_size;
}

/* Where chunks are looked for, and how small and large one may be. */
struct tc_chunk_area {
	const struct tc_contents *contents;
	uint64_t end;
	uint32_t
		page_size; /* less than a page would be padded to one, without limit on the ratio */
	uint64_t largest;
};

/* The largest chunk allowed, when one from each of so many CPUs is held at once. */
uint64_t tc_largest_chunk(uint32_t page_size, size_t cpus);

/* Whether a believable chunk starts at OFFSET. */
bool tc_chunk_at(const struct tc_chunk_area *area, uint64_t offset, struct tc_chunk *chunk);
/* The offset of the first believable chunk from OFFSET on, or the area's end. */
uint64_t tc_chunk_search(const struct tc_chunk_area *area, uint64_t offset);
