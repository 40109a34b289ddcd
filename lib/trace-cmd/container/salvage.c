/*
 * Other writers describe a buffer after its pages, so a cut takes the table of CPUs away first. The
 * pages still show where one CPU ends and the next begins, though not which CPUs had none.
 */
#include <stdio.h>

#include "base/bytes.h"
#include "base/losses.h"
#include "container/chunk.h"
#include "container/salvage.h"

/* Each CPU has a count and that many chunks, and may be aligned to a page. */
static int split_chunks(struct tc_contents *contents, const struct tc_stored_buffer *buffer,
			struct tc_span body, struct tc_error *err)
{
	const struct tc_chunk_area area = { contents, body.offset + body.size,
					    buffer->info.page_size,
					    tc_largest_chunk(buffer->info.page_size, 1) };
	uint64_t at = body.offset;

	for (uint32_t cpu = 0; cpu < TC_MAX_CPUS; cpu++) {
		const uint64_t first = tc_chunk_search(&area, at + TC_BLOCK_COUNT_SIZE);
		const uint64_t start = first - TC_BLOCK_COUNT_SIZE;
		struct tc_chunk chunk;

		for (at = first; tc_chunk_at(&area, at, &chunk);)
			at = tc_chunk_end(&chunk);
		if (at == first)
			break;
		if (tc_contents_add_cpu(contents, buffer, cpu,
					(struct tc_span){ start, at - start }, err))
			return -1;
	}
	return 0;
}

/* Time only goes back where another CPU begins. */
static int split_pages(struct tc_contents *contents, const struct tc_stored_buffer *buffer,
		       struct tc_span body, struct tc_error *err)
{
	const uint64_t end = body.offset + body.size, page_size = buffer->info.page_size;
	uint64_t start = tc_round_up(body.offset, page_size), before = 0;
	uint32_t cpu = 0;
	uint8_t stamp[8];

	for (uint64_t at = start; at < end && tc_input_read(&contents->source, at, stamp, 8);
	     at += page_size) {
		const uint64_t time = tc_load64(stamp, contents->meta.big_endian);

		if (time < before && cpu + 1 < TC_MAX_CPUS) {
			if (tc_contents_add_cpu(contents, buffer, cpu++,
						(struct tc_span){ start, at - start }, err))
				return -1;
			start = at;
		}
		before = time;
	}
	if (start >= end)
		return 0;
	return tc_contents_add_cpu(contents, buffer, cpu, (struct tc_span){ start, end - start },
				   err);
}

/* The CPU statistics name the instances, in the order of their sections. */
static void guess_name(const struct tc_contents *contents, char name[static TC_MAX_NAME])
{
	const struct tc_metadata *meta = &contents->meta;
	size_t instance = 0;

	*name = '\0';
	if (!contents->buffers.items->described)
		return;
	for (size_t i = 0; i < meta->options.count; i++)
		if (meta->options.items[i].id == TC_OPTION_CPUSTAT &&
		    tc_statistics_heading(&meta->options.items[i].payload, name, TC_MAX_NAME) &&
		    ++instance == contents->buffers.count)
			return;
	snprintf(name, TC_MAX_NAME, "unknown-%zu", contents->buffers.count);
}

int tc_salvage_pages(struct tc_contents *contents, const struct tc_section *section,
		     struct tc_error *err)
{
	const size_t cpus_before = contents->cpus.count;
	struct tc_stored_buffer *buffer;
	char name[TC_MAX_NAME];

	guess_name(contents, name);
	buffer = tc_contents_add_buffer(contents, name,
					section->body.offset - TC_SECTION_HEADER_SIZE, err);
	if (!buffer)
		return -1;
	buffer->compressed = contents->format.compression != TC_COMPRESSION_NONE;
	if ((buffer->compressed ? split_chunks : split_pages)(contents, buffer, section->body, err))
		return -1;
	if (contents->cpus.count > cpus_before)
		tc_error_set_hint(&contents->damage.error,
				  "A table of CPUs is gone, so they were numbered in the order "
				  "found, which is wrong if one of them had no events.");
	return 0;
}
