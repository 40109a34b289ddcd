/* The first and last times of one CPU, from the two ends of its pages. */
#include "stream/batch.h"

/* Indexes the next run; false at the end. Damage is for the walk to report. */
static bool read_batch(struct tc_pages *pages, struct tc_indexer *indexer, struct tc_batch *batch)
{
	struct tc_error ignored;
	const int got = tc_pages_next(pages, &batch->run, &ignored);

	batch->count = 0;
	if (got > 0)
		tc_batch_index(batch, indexer, &ignored);
	return got != 0;
}

static void widen(struct tc_extent *extent, const struct tc_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		if (batch->items[i].flags & TC_ITEM_LOSS)
			continue;
		if (!extent->has_events)
			extent->first_time = batch->items[i].time;
		extent->last_time = batch->items[i].time;
		extent->has_events = true;
	}
}

struct tc_extent tc_stream_extent(const struct tc_trace_buffer *buffer, uint32_t cpu)
{
	struct tc_reader *reader = buffer->trace->reader;
	const struct tc_span span =
		reader ? tc_reader_span(reader, buffer->index_in_file, cpu) : (struct tc_span){ 0 };
	struct tc_extent extent = { .offset = span.offset, .bytes = span.size }, tail = { 0 };
	struct tc_indexer indexer = tc_indexer(buffer, cpu);
	TC_AUTO(tc_batch_free) struct tc_batch batch = { 0 };
	struct tc_error ignored;
	struct tc_pages *pages;
	uint64_t count;

	if (!span.size || buffer->is_text)
		return extent;
	pages = tc_pages_open(reader, buffer->index_in_file, cpu, &ignored);
	if (!pages)
		return extent;
	while (!extent.has_events && read_batch(pages, &indexer, &batch))
		widen(&extent, &batch);

	/* The last pages may be empty or damaged, so look further back each time. */
	count = extent.has_events ? tc_pages_count(pages) : 0;
	for (uint64_t back = 1; back / 2 < count && !tail.has_events; back *= 2) {
		tc_pages_seek(pages, count - TC_MIN(back, count));
		while (read_batch(pages, &indexer, &batch))
			widen(&tail, &batch);
	}
	if (tail.has_events)
		extent.last_time = tail.last_time;
	tc_pages_free(pages);
	return extent;
}

struct tc_extent tc_stream_whole_extent(const struct tc_stream *stream)
{
	struct tc_extent whole = { 0 };

	for (size_t i = 0; i < tc_stream_buffer_count(stream); i++) {
		const struct tc_trace_buffer *buffer = tc_stream_buffer(stream, i);

		for (uint32_t cpu = 0; cpu < buffer->info.cpus; cpu++) {
			const struct tc_extent extent = tc_stream_extent(buffer, cpu);

			if (extent.has_events &&
			    (!whole.has_events || extent.first_time < whole.first_time))
				whole.first_time = extent.first_time;
			whole.last_time = TC_MAX(whole.last_time, extent.last_time);
			whole.has_events |= extent.has_events;
		}
	}
	return whole;
}
