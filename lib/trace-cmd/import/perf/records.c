#include "import/perf/records.h"

#include <linux/perf_event.h>

#include "base/metadata.h"

/* Newer than some builds' linux/perf_event.h. */
#define FORMAT_LOST (1U << 4)
#define WORD sizeof(uint64_t)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
/* What a record that is no sample has at its end. */
#define SAMPLE_IDS                                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER)

struct tc_perf_run {
	uint64_t time; /* of its next record */
	const uint8_t *next, *end;
	size_t number;
};

static inline size_t size_of(uint64_t sample_type)
{
	return WORD * (size_t)__builtin_popcountll(sample_type);
}

/* The word at AT, or 0 if the record has none there. */
static inline uint64_t word_at(const struct tc_cursor *body, int at)
{
	return at >= 0 && (size_t)at + WORD <= body->size
		       ? tc_load64(body->data + at, body->big_endian)
		       : 0;
}

/* perf sees to it that the id has the same place in the records of all events. */
static inline const struct tc_perf_counter *counter_of(const struct tc_perf_file *file,
						       const struct tc_perf_record *record)
{
	const struct tc_perf_event *any = file->events.items[0];
	const uint64_t type = any->sample_type;
	int at = any->at.id;

	if (at < 0 || (record->type != PERF_RECORD_SAMPLE && !any->has_sample_ids))
		return NULL;
	if (record->type != PERF_RECORD_SAMPLE)
		at = (int)record->body.size -
		     (int)(WORD + (type & PERF_SAMPLE_IDENTIFIER ? 0 : size_of(type & AFTER_ID)));
	return tc_map_get(&file->counters, word_at(&record->body, at));
}

static inline struct tc_perf_event *event_of_sample(const struct tc_perf_file *file,
						    const struct tc_perf_counter *counter)
{
	if (counter)
		return counter->event;
	return file->events.count == 1 ? file->events.items[0] : NULL;
}

static inline struct tc_cursor take_items(struct tc_cursor *body, uint64_t count, size_t size)
{
	const void *bytes = tc_cursor_bytes(body, TC_MIN(count, UINT32_MAX) * size);

	return tc_cursor(bytes, bytes ? (size_t)count * size : 0, body->big_endian);
}

static inline void set_cpu(struct tc_perf_sample *sample, uint32_t cpu)
{
	sample->cpu = cpu < TC_MAX_CPUS ? (int32_t)cpu : -1;
}

/* The fields at the end of a record that is no sample. */
static bool parse_ids(struct tc_perf_sample *sample)
{
	const uint64_t type = sample->event->sample_type;
	struct tc_cursor ids = sample->record.body;

	tc_cursor_bytes(&ids, (uint64_t)ids.size - size_of(type & SAMPLE_IDS));
	if (type & PERF_SAMPLE_TID) {
		sample->pid = (int32_t)tc_cursor_u32(&ids);
		sample->tid = (int32_t)tc_cursor_u32(&ids);
	}
	if (type & PERF_SAMPLE_TIME)
		sample->time = tc_cursor_u64(&ids);
	tc_cursor_bytes(&ids, size_of(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if (type & PERF_SAMPLE_CPU)
		set_cpu(sample, tc_cursor_u32(&ids));
	return !ids.overrun;
}

/* Only a group's counts are kept, and only if they say whose they are. */
static void take_counts(struct tc_cursor *body, uint64_t format, struct tc_perf_sample *sample)
{
	const uint64_t count = format & PERF_FORMAT_GROUP ? tc_cursor_u64(body) : 1;
	struct tc_cursor counts;

	tc_cursor_bytes(body, size_of(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
						PERF_FORMAT_TOTAL_TIME_RUNNING)));
	sample->count_size = WORD + size_of(format & (PERF_FORMAT_ID | FORMAT_LOST));
	counts = take_items(body, count, sample->count_size);
	if (format & PERF_FORMAT_GROUP && format & PERF_FORMAT_ID)
		sample->counts = counts;
}

static bool parse_sample(struct tc_perf_sample *sample)
{
	const struct tc_perf_event *event = sample->event;
	const uint64_t type = event->sample_type;
	struct tc_cursor body = sample->record.body;
	const struct tc_cursor none = tc_cursor(NULL, 0, body.big_endian);

	if (!tc_cursor_bytes(&body, (size_t)event->at.end))
		return false;
	sample->ip = word_at(&body, event->at.ip);
	sample->time = word_at(&body, event->at.time);
	sample->address = word_at(&body, event->at.address);
	sample->period = event->at.period >= 0 || event->by_frequency
				 ? word_at(&body, event->at.period)
				 : event->period;
	if (event->at.task >= 0) {
		sample->pid = (int32_t)tc_load32(body.data + event->at.task, body.big_endian);
		sample->tid = (int32_t)tc_load32(body.data + event->at.task + 4, body.big_endian);
	}
	if (event->at.cpu >= 0)
		set_cpu(sample, tc_load32(body.data + event->at.cpu, body.big_endian));
	/* Chained, each copy would wait for the one before it. */
	sample->counts = none;
	sample->chain = none;
	sample->raw = none;
	if (type & PERF_SAMPLE_READ)
		take_counts(&body, event->read_format, sample);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = take_items(&body, tc_cursor_u64(&body), WORD);
	if (type & PERF_SAMPLE_RAW)
		sample->raw = take_items(&body, tc_cursor_u32(&body), 1);
	return !body.overrun;
}

/* Fills SAMPLE from its `record`. False if that is too short for what it must hold. */
static bool parse(const struct tc_perf_file *file, struct tc_perf_sample *sample)
{
	const struct tc_perf_counter *counter = counter_of(file, &sample->record);

	sample->cpu = counter ? counter->cpu : -1;
	sample->pid = sample->tid = -1;
	sample->time = 0;
	if (TC_LIKELY(sample->record.type == PERF_RECORD_SAMPLE))
		return (sample->event = event_of_sample(file, counter)) && parse_sample(sample);
	sample->event = counter ? counter->event : file->events.items[0];
	return !sample->event->has_sample_ids || parse_ids(sample);
}

/* Of a record that has been parsed before, at less cost. */
static inline uint64_t time_of(const struct tc_perf_file *file, struct tc_perf_sample *sample)
{
	const struct tc_perf_record *record = &sample->record;
	const struct tc_perf_event *event =
		record->type == PERF_RECORD_SAMPLE ? event_of_sample(file, counter_of(file, record))
						   : NULL;

	if (TC_LIKELY(event))
		return word_at(&record->body, event->at.time);
	parse(file, sample);
	return sample->time;
}

static inline bool comes_before(const struct tc_perf_run *a, const struct tc_perf_run *b)
{
	return a->time < b->time || (a->time == b->time && a->number < b->number);
}

static void sift_down(struct tc_perf_order *order, size_t at)
{
	struct tc_perf_run *runs = order->runs.items;
	const struct tc_perf_run moved = runs[at];

	for (size_t child; (child = 2 * at + 1) < order->runs.count; at = child) {
		child += child + 1 < order->runs.count &&
			 comes_before(&runs[child + 1], &runs[child]);
		if (!comes_before(&runs[child], &moved))
			break;
		runs[at] = runs[child];
	}
	runs[at] = moved;
}

int tc_perf_order_start(struct tc_perf_order *order, const struct tc_perf_file *file,
			void (*study)(void *context, const struct tc_perf_sample *sample),
			void *context, struct tc_error *err)
{
	order->file = file;
	for (size_t i = 0; i < file->regions.count; i++) {
		struct tc_cursor region = file->regions.items[i];
		struct tc_perf_run *run = NULL;
		struct tc_perf_sample sample;
		uint64_t time = 0;

		for (size_t at = region.at; tc_perf_next_record(&region, &sample.record);
		     at = region.at) {
			const bool is_kernels = sample.record.type < TC_PERF_FIRST_TOOL_RECORD;

			if (!is_kernels || !parse(file, &sample)) {
				order->malformed += is_kernels;
				run = NULL;
				continue;
			}
			if (!run || sample.time < time) {
				if (!(run = TC_PUSH(&order->runs)))
					return tc_fail_memory(err);
				*run = (struct tc_perf_run){ sample.time, region.data + at,
							     .number = order->runs.count };
			}
			run->end = region.data + region.at;
			time = sample.time;
			study(context, &sample);
		}
	}
	for (size_t i = order->runs.count / 2; i--;)
		sift_down(order, i);
	return 0;
}

bool tc_perf_order_next(struct tc_perf_order *order, struct tc_perf_sample *sample)
{
	struct tc_perf_run *run = order->runs.items;
	struct tc_perf_sample following;
	struct tc_cursor rest;

	if (!order->runs.count)
		return false;
	rest = tc_cursor(run->next, (size_t)(run->end - run->next), order->file->big_endian);
	/* This fails only if the file has changed since it was first gone through. */
	if (!tc_perf_next_record(&rest, &sample->record) || !parse(order->file, sample))
		return false;
	run->next += rest.at;
	if (tc_perf_next_record(&rest, &following.record))
		run->time = time_of(order->file, &following);
	else
		*run = order->runs.items[--order->runs.count];
	if (order->runs.count)
		sift_down(order, 0);
	return true;
}

void tc_perf_order_free(struct tc_perf_order *order)
{
	free(order->runs.items);
}
