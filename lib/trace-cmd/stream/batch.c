#include "stream/batch.h"

#include <inttypes.h>

#define SMALLEST_RECORD (4 + TC_COMMON_SIZE)

struct tc_indexer tc_indexer(const struct tc_trace_buffer *buffer, uint32_t cpu)
{
	const struct tc_catalog *catalog = buffer->trace->catalog;

	return (struct tc_indexer){
		.buffer = buffer,
		.catalog = catalog,
		.cpu = cpu,
		.layout = { buffer->info.page_size, catalog->long_size, catalog->big_endian },
		.to = UINT64_MAX,
	};
}

void tc_batch_free(struct tc_batch *batch)
{
	tc_buf_free(&batch->run.bytes);
	free(batch->items);
	*batch = (struct tc_batch){ 0 };
}

int64_t tc_batch_lost(const struct tc_indexer *indexer, const uint8_t *page)
{
	struct tc_page_walk walk;

	tc_page_walk_start(&walk, &indexer->layout, page);
	return walk.lost < 0 ? TC_LOST_UNKNOWN : walk.lost;
}

static bool make_room(struct tc_batch *batch, size_t more)
{
	const size_t wanted = batch->count + more, capacity = wanted + wanted / 4;
	struct tc_item *items;

	if (wanted <= batch->capacity)
		return true;
	items = reallocarray(batch->items, capacity, sizeof(*items));
	if (items) {
		batch->items = items;
		batch->capacity = capacity;
	}
	return items != NULL;
}

/* A loss takes the time of the event after it. */
static struct tc_item loss_item(const struct tc_page_walk *start, uint32_t page)
{
	struct tc_page_record first = { .time = start->time };
	struct tc_page_walk walk = *start;

	tc_page_next(&walk, &first);
	return (struct tc_item){ .time = first.time, .page = page, .flags = TC_ITEM_LOSS };
}

static inline struct tc_item *add_held(struct tc_item *item, struct tc_indexer *indexer)
{
	if (!indexer->held.size)
		return item;
	*item = indexer->held;
	indexer->held.size = 0;
	return item + 1;
}

/*
 * Every event of a trace passes through this loop. BIG_ENDIAN is a constant in each copy of it, and
 * the walk's state stays in registers for all but the rare types of record.
 */
static inline __attribute__((always_inline)) struct tc_item *
index_records(struct tc_item *item, struct tc_page_walk *walk, uint32_t page,
	      struct tc_indexer *indexer, bool big_endian)
{
	const uint8_t *const bytes = walk->page;
	const struct tc_sieve *const sieve = indexer->sieve;
	const uint32_t end = walk->end;
	uint8_t flags =
		TC_ITEM_STARTS_PAGE | (indexer->after_skipped ? TC_ITEM_FOLLOWS_SKIPPED : 0);
	uint64_t time = walk->time;

	for (uint32_t at = walk->at; at + 4 <= end;) {
		const uint32_t word = tc_load32(bytes + at, big_endian);
		uint32_t size = 4 * tc_record_type(word, big_endian), start = at;
		uint8_t header_size = 4;
		uint16_t id;

		if (TC_LIKELY(size - TC_COMMON_SIZE <=
				      4 * TC_RECORD_LONGEST_SHORT - TC_COMMON_SIZE &&
			      at + 4 + size <= end)) {
			time += tc_record_delta(word, big_endian);
			at += 4 + size;
		} else {
			struct tc_page_record record;

			walk->at = at;
			walk->time = time;
			if (!tc_page_next_any(walk, &record))
				break;
			if (record.size < TC_COMMON_SIZE) {
				walk->at = record.offset;
				walk->damage = "a record is too short for an event";
				break;
			}
			at = walk->at;
			time = record.time;
			size = record.size;
			start = record.offset;
			header_size = (uint8_t)(record.data - bytes - start);
		}
		id = tc_common_type(bytes + start + header_size, big_endian);
		/* tc_sieve_keeps says the same, but its input is then built for nothing. */
		if (sieve && TC_LIKELY(sieve->rules[id] == TC_SIFT_DROP)) {
			flags = TC_ITEM_FOLLOWS_SKIPPED;
			continue;
		}
		if (sieve &&
		    !tc_sieve_keeps(sieve, id, !(flags & TC_ITEM_FOLLOWS_SKIPPED),
				    (struct tc_filter_input){ bytes + start + header_size, size,
							      indexer->cpu, time, true })) {
			flags = TC_ITEM_FOLLOWS_SKIPPED;
			if (sieve->rules[id] & TC_SIFT_LATEST)
				indexer->held = (struct tc_item){ time, page,	     start, size,
								  id,	header_size, flags };
			continue;
		}
		if (sieve)
			item = add_held(item, indexer);
		*item++ = (struct tc_item){ time, page, start, size, id, header_size, flags };
		flags = 0;
	}
	indexer->after_skipped = flags & TC_ITEM_FOLLOWS_SKIPPED;
	return item;
}

static void correct_times(struct tc_batch *batch, const struct tc_indexer *indexer)
{
	const struct tc_clock *clock = indexer->buffer->trace->clock;

	if (!tc_clock_only_adds(clock))
		for (size_t i = 0; i < batch->count; i++)
			batch->items[i].time =
				tc_clock_correct(clock, indexer->cpu, batch->items[i].time);
	else if (clock->offset)
		for (size_t i = 0; i < batch->count; i++)
			batch->items[i].time += clock->offset;
}

static void keep_range(struct tc_batch *batch, struct tc_indexer *indexer)
{
	const uint64_t started = tc_page_time(&indexer->layout, batch->run.bytes.data);
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++)
		if (batch->items[i].time >= indexer->from && batch->items[i].time <= indexer->to)
			batch->items[kept++] = batch->items[i];
	batch->count = kept;
	indexer->past_range = !kept && tc_clock_correct(indexer->buffer->trace->clock, indexer->cpu,
							started) > indexer->to;
}

static int report_damage(const struct tc_batch *batch, const struct tc_indexer *indexer,
			 size_t page, const struct tc_page_walk *walk, struct tc_error *err)
{
	const struct tc_page_run *run = &batch->run;
	const bool in_place = run->offset == run->stored_at;

	return tc_fail(
		err, EBADMSG, "%s is damaged %s offset %" PRIu64 " (CPU %u, page %" PRIu64 "): %s",
		indexer->buffer->trace->path, in_place ? "at" : "in the chunk at",
		run->stored_at + (in_place ? page * indexer->layout.page_size + walk->at : 0),
		indexer->cpu, run->first + page, walk->damage);
}

int tc_batch_index(struct tc_batch *batch, struct tc_indexer *indexer, struct tc_error *err)
{
	const struct tc_page_layout *layout = &indexer->layout;
	int result = 0;

	batch->count = 0;
	batch->has_losses = false;
	indexer->held.size = 0;
	for (size_t page = 0; page < batch->run.count; page++) {
		const uint32_t place = (uint32_t)page * layout->page_size;
		struct tc_page_walk walk;
		struct tc_item *end;

		tc_page_walk_start(&walk, layout, batch->run.bytes.data + place);
		if (!make_room(batch, walk.end / SMALLEST_RECORD + 2)) {
			result = tc_fail_memory(err);
			break;
		}
		end = batch->items + batch->count;
		if (walk.lost) {
			end = add_held(end, indexer);
			*end++ = loss_item(&walk, place);
			batch->has_losses = true;
		}
		end = layout->big_endian ? index_records(end, &walk, place, indexer, true)
					 : index_records(end, &walk, place, indexer, false);
		if (page + 1 == batch->run.count)
			end = add_held(end, indexer);
		batch->count = (size_t)(end - batch->items);
		/* What a file system leaves of a block that never reached the disk. */
		if (!walk.time && !walk.lost && walk.end == tc_page_header_size(layout))
			walk.damage = "the page is blank";
		if (walk.damage && !result)
			result = report_damage(batch, indexer, page, &walk, err);
	}
	correct_times(batch, indexer);
	if (batch->run.count && (indexer->from || indexer->to != UINT64_MAX))
		keep_range(batch, indexer);
	return result;
}
