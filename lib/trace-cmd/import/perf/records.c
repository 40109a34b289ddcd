#include "import/perf/records.h"

#include <linux/perf_event.h>

#include "base/metadata.h"

#define WORD sizeof(uint64_t)
#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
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

/* perf sees to it that the id has the same place in the records of all events. */
static uint64_t id_of(const struct tc_perf_event *any, const struct tc_perf_record *record)
{
	const uint64_t type = any->sample_type;
	struct tc_cursor body = record->body;

	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		tc_cursor_bytes(&body,
				type & PERF_SAMPLE_IDENTIFIER ? 0 : size_of(type & BEFORE_ID));
	else if (any->has_sample_ids)
		tc_cursor_bytes(
			&body,
			body.size - WORD -
				(type & PERF_SAMPLE_IDENTIFIER ? 0 : size_of(type & AFTER_ID)));
	else
		return 0;
	return tc_cursor_u64(&body);
}

static inline uint64_t take_if(struct tc_cursor *body, uint64_t condition)
{
	return condition ? tc_cursor_u64(body) : 0;
}

static inline struct tc_cursor take_items(struct tc_cursor *body, uint64_t count, size_t size)
{
	const void *bytes = tc_cursor_bytes(body, TC_MIN(count, UINT32_MAX) * size);

	return tc_cursor(bytes, bytes ? (size_t)count * size : 0, body->big_endian);
}

/* The fields from the task to the CPU, which samples and other records have in the same order. */
static inline void take_ids(struct tc_cursor *body, uint64_t type, struct tc_perf_sample *sample)
{
	if (type & PERF_SAMPLE_TID) {
		sample->pid = (int32_t)tc_cursor_u32(body);
		sample->tid = (int32_t)tc_cursor_u32(body);
	}
	sample->time = take_if(body, type & PERF_SAMPLE_TIME);
	sample->address = take_if(body, type & PERF_SAMPLE_ADDR);
	take_if(body, type & PERF_SAMPLE_ID);
	take_if(body, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		const uint32_t cpu = tc_cursor_u32(body);

		sample->cpu = cpu < TC_MAX_CPUS ? (int32_t)cpu : -1;
		tc_cursor_u32(body);
	}
}

/* Only a group's counts are kept, and only if they say whose they are. */
static void take_counts(struct tc_cursor *body, uint64_t format, struct tc_perf_sample *sample)
{
	const uint64_t count = format & PERF_FORMAT_GROUP ? tc_cursor_u64(body) : 1;
	struct tc_cursor counts;

	tc_cursor_bytes(body, size_of(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
						PERF_FORMAT_TOTAL_TIME_RUNNING)));
	sample->count_size = WORD + size_of(format & (PERF_FORMAT_ID | TC_PERF_FORMAT_LOST));
	counts = take_items(body, count, sample->count_size);
	if (format & PERF_FORMAT_GROUP && format & PERF_FORMAT_ID)
		sample->counts = counts;
}

static bool parse_sample(struct tc_perf_sample *sample)
{
	const struct tc_perf_event *event = sample->event;
	const uint64_t type = event->sample_type;
	struct tc_cursor body = sample->record.body;

	take_if(&body, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(&body, type & PERF_SAMPLE_IP);
	take_ids(&body, type, sample);
	sample->period = type & PERF_SAMPLE_PERIOD ? tc_cursor_u64(&body)
			 : event->by_frequency	   ? 0
						   : event->period;
	sample->counts = sample->chain = sample->raw = tc_cursor(NULL, 0, body.big_endian);
	if (type & PERF_SAMPLE_READ)
		take_counts(&body, event->read_format, sample);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = take_items(&body, tc_cursor_u64(&body), WORD);
	if (type & PERF_SAMPLE_RAW)
		sample->raw = take_items(&body, tc_cursor_u32(&body), 1);
	return !body.overrun;
}

bool tc_perf_sample_parse(const struct tc_perf_file *file, struct tc_perf_sample *sample)
{
	struct tc_perf_event *first = file->events.items[0];
	const struct tc_perf_counter *counter =
		tc_map_get(&file->counters, id_of(first, &sample->record));
	struct tc_cursor ids = sample->record.body;
	const bool is_sample = sample->record.type == PERF_RECORD_SAMPLE;

	sample->event = counter				      ? counter->event
			: is_sample && file->events.count > 1 ? NULL
							      : first;
	sample->cpu = counter ? counter->cpu : -1;
	sample->pid = sample->tid = -1;
	sample->time = 0;
	if (is_sample)
		return sample->event && parse_sample(sample);
	if (!sample->event->has_sample_ids)
		return true;
	tc_cursor_bytes(&ids,
			(uint64_t)ids.size - size_of(sample->event->sample_type & SAMPLE_IDS));
	take_ids(&ids, sample->event->sample_type & SAMPLE_IDS, sample);
	return !ids.overrun;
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

			if (!is_kernels || !tc_perf_sample_parse(file, &sample)) {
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

/* False only if the file has changed since it was first gone through. */
static inline bool take(const struct tc_perf_file *file, struct tc_cursor *rest,
			struct tc_perf_sample *sample)
{
	return tc_perf_next_record(rest, &sample->record) && tc_perf_sample_parse(file, sample);
}

bool tc_perf_order_next(struct tc_perf_order *order, struct tc_perf_sample *sample)
{
	struct tc_perf_run *run = order->runs.items;
	struct tc_perf_sample following;
	struct tc_cursor rest;

	if (!order->runs.count)
		return false;
	rest = tc_cursor(run->next, (size_t)(run->end - run->next), order->file->big_endian);
	if (!take(order->file, &rest, sample))
		return false;
	run->next += rest.at;
	if (take(order->file, &rest, &following))
		run->time = following.time;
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
