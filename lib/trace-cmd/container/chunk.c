#include "container/chunk.h"

#include "base/bytes.h"

#define START_SIZE (TC_BLOCK_HEADER_SIZE + TC_CODEC_SIGNATURE_SIZE)
/* Other writers put this many in a chunk, whatever their size. */
#define USUAL_PAGES 10

uint64_t tc_largest_chunk(uint32_t page_size, size_t cpus)
{
	const uint64_t largest = TC_MAX(TC_SMALL_BLOCK, (uint64_t)USUAL_PAGES * page_size);

	return TC_MIN(largest, TC_MAX_CHUNK_MEMORY / TC_MAX(cpus, 1));
}

static bool believable(const struct tc_chunk_area *area, uint64_t offset,
		       const uint8_t start[static START_SIZE], struct tc_chunk *chunk)
{
	const struct tc_contents *contents = area->contents;

	*chunk = (struct tc_chunk){
		.offset = offset,
		.packed_size = tc_load32(start, contents->meta.big_endian),
		.plain_size = tc_load32(start + 4, contents->meta.big_endian),
	};
	return tc_codec_recognises(contents->format.compression, start + TC_BLOCK_HEADER_SIZE) &&
	       chunk->plain_size >= area->page_size && chunk->plain_size <= area->largest &&
	       chunk->packed_size >= TC_CODEC_SIGNATURE_SIZE &&
	       chunk->packed_size <= 2 * (uint64_t)chunk->plain_size + TC_KIB &&
	       tc_chunk_end(chunk) <= area->end;
}

bool tc_chunk_at(const struct tc_chunk_area *area, uint64_t offset, struct tc_chunk *chunk)
{
	uint8_t start[START_SIZE];

	return tc_input_read(&area->contents->source, offset, start, sizeof(start)) &&
	       believable(area, offset, start, chunk);
}

uint64_t tc_chunk_search(const struct tc_chunk_area *area, uint64_t offset)
{
	uint8_t window[4096];
	struct tc_chunk chunk;

	while (offset + START_SIZE <= area->end) {
		const size_t size = (size_t)TC_MIN(sizeof(window), area->end - offset);

		if (!tc_input_read(&area->contents->source, offset, window, size))
			break;
		for (size_t i = 0; i + START_SIZE <= size; i++, offset++)
			if (believable(area, offset, window + i, &chunk))
				return offset;
	}
	return area->end;
}
