#include "import/perf/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zstd.h>

#include "base/io.h"
#include "base/metadata.h"
#include "import/kind.h"
#include "import/perf/perf.h"

#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define FEATURE_WORDS 4
#define MOST_COUNTERS (1U << 24)
#define UNPACKED_BLOCK (256 * TC_KIB)
#define FOLDER_HEAD "data"

enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_STAT = 76,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_2 = 83, /* padded, so it gives its size first */
};

/* Places among the one-bit fields of struct perf_event_attr. */
enum {
	BIT_INHERIT = 1,
	BIT_FREQ = 10,
	BIT_SAMPLE_ID_ALL = 18,
	BIT_USE_CLOCKID = 25,
};

void tc_perf_file_free(struct tc_perf_file *file)
{
	for (size_t i = 0; i < file->events.count; i++) {
		free(file->events.items[i]->name);
		free(file->events.items[i]);
	}
	for (size_t i = 0; i < file->mapped.count; i++)
		tc_unmap_file(&file->mapped.items[i]);
	tc_map_free(&file->counters, free);
	free(file->events.items);
	free(file->mapped.items);
	free(file->regions.items);
	free(file->build_ids.items);
}

static void note_damage(struct tc_perf_file *file, const char *format, ...) TC_PRINTF(2, 3);

static void note_damage(struct tc_perf_file *file, const char *format, ...)
{
	struct tc_error err = { EBADMSG };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(err.message, sizeof(err.message), format, arguments);
	va_end(arguments);
	tc_error_set_hint(&err, "What comes before that was read.");
	tc_note_damage(&file->damage, &err);
}

/* The next SIZE bytes, as a cursor of their own. It is empty if they are not all there. */
static struct tc_cursor take_part(struct tc_cursor *from, uint64_t size)
{
	const void *bytes = tc_cursor_bytes(from, size);

	return tc_cursor(bytes, bytes ? (size_t)size : 0, from->big_endian);
}

const char *tc_perf_take_string(struct tc_cursor *feature)
{
	struct tc_cursor text;

	if (!tc_cursor_left(feature))
		return "";
	text = take_part(feature, tc_cursor_u32(feature));
	return tc_cursor_string(&text);
}

bool tc_perf_take_trailing_data(struct tc_cursor *region, struct tc_perf_record *record)
{
	struct tc_cursor body = record->body;

	if (record->type == RECORD_TRACING_DATA || record->type == RECORD_AUXTRACE)
		record->body = take_part(
			region, tc_cursor_integer(&body, record->type == RECORD_AUXTRACE ? 8 : 4));
	return !region->overrun;
}

static int add_counters(struct tc_perf_file *file, struct tc_perf_event *event,
			struct tc_cursor ids, struct tc_error *err)
{
	while (tc_cursor_left(&ids) >= sizeof(uint64_t)) {
		struct tc_perf_counter *counter =
			tc_map_obtain(&file->counters, tc_cursor_u64(&ids), sizeof(*counter));

		if (!counter)
			return tc_fail_memory(err);
		*counter = (struct tc_perf_counter){ event, -1 };
		if (++file->counter_ids > MOST_COUNTERS)
			return tc_fail(err, E2BIG, "it has more than %u counters", MOST_COUNTERS);
	}
	return 0;
}

/* A big-endian compiler fills a word with bit fields from the top. */
static bool has_bit(uint64_t bits, unsigned place, bool big_endian)
{
	return bits >> (big_endian ? 63 - place : place) & 1;
}

static int place_field(struct tc_perf_event *event, uint64_t type)
{
	if (!(event->sample_type & type))
		return -1;
	event->at.end += (int)sizeof(uint64_t);
	return event->at.end - (int)sizeof(uint64_t);
}

static void place_fields(struct tc_perf_event *event)
{
	const int identifier = place_field(event, PERF_SAMPLE_IDENTIFIER);

	event->at.ip = place_field(event, PERF_SAMPLE_IP);
	event->at.task = place_field(event, PERF_SAMPLE_TID);
	event->at.time = place_field(event, PERF_SAMPLE_TIME);
	event->at.address = place_field(event, PERF_SAMPLE_ADDR);
	event->at.id = place_field(event, PERF_SAMPLE_ID);
	place_field(event, PERF_SAMPLE_STREAM_ID);
	event->at.cpu = place_field(event, PERF_SAMPLE_CPU);
	event->at.period = place_field(event, PERF_SAMPLE_PERIOD);
	if (identifier >= 0)
		event->at.id = identifier;
}

static int add_event(struct tc_perf_file *file, struct tc_cursor attr, struct tc_cursor ids,
		     struct tc_error *err)
{
	struct tc_perf_event *event, **slot;
	uint64_t bits;

	if (attr.size < PERF_ATTR_SIZE_VER0)
		return tc_fail(err, EBADMSG, "the description of event %zu is cut short or damaged",
			       file->events.count + 1);
	if (file->events.count == TC_PERF_MOST_EVENTS)
		return tc_fail(err, E2BIG, "it has more than %d kinds of event",
			       TC_PERF_MOST_EVENTS);
	event = calloc(1, sizeof(*event));
	if (!event || !(slot = TC_PUSH(&file->events))) {
		free(event);
		return tc_fail_memory(err);
	}
	*slot = event;
	event->type = tc_cursor_u32(&attr);
	tc_cursor_u32(&attr);
	event->config = tc_cursor_u64(&attr);
	event->period = tc_cursor_u64(&attr);
	event->sample_type = tc_cursor_u64(&attr);
	place_fields(event);
	event->read_format = tc_cursor_u64(&attr);
	bits = tc_cursor_u64(&attr);
	event->inherits = has_bit(bits, BIT_INHERIT, file->big_endian);
	event->by_frequency = has_bit(bits, BIT_FREQ, file->big_endian);
	event->has_sample_ids = has_bit(bits, BIT_SAMPLE_ID_ALL, file->big_endian);
	tc_cursor_bytes(&attr, offsetof(struct perf_event_attr, clockid) - attr.at);
	event->clock = has_bit(bits, BIT_USE_CLOCKID, file->big_endian)
			       ? (int32_t)tc_cursor_u32(&attr)
			       : -1;
	return add_counters(file, event, ids, err);
}

static void read_id_index(struct tc_perf_file *file, struct tc_cursor body)
{
	for (uint64_t left = tc_cursor_u64(&body); left && !body.overrun; left--) {
		struct tc_perf_counter *counter = tc_map_get(&file->counters, tc_cursor_u64(&body));
		uint64_t cpu, task;

		tc_cursor_u64(&body);
		cpu = tc_cursor_u64(&body);
		task = tc_cursor_u64(&body);
		if (!counter || body.overrun)
			continue;
		file->of_chosen_tasks |= (int32_t)task != -1;
		if (cpu < TC_MAX_CPUS) {
			counter->cpu = (int32_t)cpu;
			counter->event->cpus++;
		}
	}
}

static int add_build_id(struct tc_perf_file *file, const struct tc_perf_record *record,
			struct tc_error *err)
{
	struct tc_perf_record *kept = TC_PUSH(&file->build_ids);

	if (!kept)
		return tc_fail_memory(err);
	*kept = *record;
	return 0;
}

/* The pipe form has records for what a file keeps in its header. */
static int take_tool_record(struct tc_perf_file *file, const struct tc_perf_record *record,
			    struct tc_error *err)
{
	struct tc_cursor body = record->body, attr = body;
	uint64_t feature;

	switch (record->type) {
	case RECORD_ATTR:
		tc_cursor_u32(&attr);
		attr = take_part(&body, tc_cursor_u32(&attr));
		return add_event(file, attr, body, err);
	case RECORD_TRACING_DATA:
		file->features[TC_PERF_TRACING_DATA] = body;
		break;
	case RECORD_BUILD_ID:
		return add_build_id(file, record, err);
	case RECORD_ID_INDEX:
		read_id_index(file, body);
		break;
	case RECORD_FEATURE:
		feature = tc_cursor_u64(&body);
		if (feature < TC_PERF_FEATURES && tc_cursor_left(&body))
			file->features[feature] = take_part(&body, tc_cursor_left(&body));
		break;
	case RECORD_AUXTRACE:
		file->hardware_trace_bytes += body.size;
		break;
	case RECORD_STAT:
		file->counter_records++;
		break;
	default:
		break;
	}
	return 0;
}

/* The compressed records of one file are pieces of one stream, cut anywhere. */
struct unpacking {
	ZSTD_DStream *stream;
	void *block;
	uint64_t packed_size;
	struct tc_scratch plain;
	bool is_broken;
};

static void end_unpacking(struct unpacking *unpacking)
{
	ZSTD_freeDStream(unpacking->stream);
	free(unpacking->block);
	tc_scratch_close(&unpacking->plain);
}

static int unpack(struct tc_perf_file *file, struct unpacking *unpacking,
		  const struct tc_perf_record *record, struct tc_error *err)
{
	struct tc_cursor body = record->body;
	ZSTD_outBuffer out;
	ZSTD_inBuffer in;

	if (!unpacking->stream && (!(unpacking->stream = ZSTD_createDStream()) ||
				   !(unpacking->block = malloc(UNPACKED_BLOCK))))
		return tc_fail_memory(err);
	if (record->type == RECORD_COMPRESSED_2)
		body = take_part(&body, tc_cursor_u64(&body));
	in = (ZSTD_inBuffer){ body.data, body.size };
	unpacking->packed_size += body.size;
	do {
		size_t result;

		out = (ZSTD_outBuffer){ unpacking->block, UNPACKED_BLOCK };
		result = ZSTD_decompressStream(unpacking->stream, &out, &in);
		if ((unpacking->is_broken = ZSTD_isError(result))) {
			note_damage(file,
				    "its compressed records are damaged after %" PRIu64
				    " bytes: %s",
				    unpacking->packed_size - body.size, ZSTD_getErrorName(result));
			return 0;
		}
		if (tc_check_growth(unpacking->packed_size, unpacking->plain.size, err) ||
		    tc_scratch_write(&unpacking->plain, out.dst, out.pos, err))
			return -1;
	} while (in.pos < in.size || out.pos == out.size);
	return 0;
}

static int map(struct tc_perf_file *file, int fd, struct tc_cursor *whole, struct tc_error *err)
{
	struct tc_mapped_file *mapped = TC_PUSH(&file->mapped);

	if (!mapped)
		return tc_fail_memory(err);
	if (tc_map_file(mapped, fd, err))
		return -1;
	*whole = tc_cursor(mapped->data, mapped->size, file->big_endian);
	return 0;
}

/* Reads perf's own records from `at` on, and keeps the part of REGION whose records are whole. */
static int add_records(struct tc_perf_file *file, struct tc_cursor region,
		       struct unpacking *unpacking, struct tc_error *err)
{
	struct tc_cursor *kept = TC_PUSH(&file->regions);
	struct tc_perf_record record;

	if (!kept)
		return tc_fail_memory(err);
	*kept = region;
	while (tc_perf_next_record(&region, &record)) {
		if (TC_LIKELY(record.type < TC_PERF_FIRST_TOOL_RECORD))
			continue;
		if (record.type != RECORD_COMPRESSED && record.type != RECORD_COMPRESSED_2) {
			if (take_tool_record(file, &record, err))
				return -1;
		} else if (unpacking && !unpacking->is_broken &&
			   unpack(file, unpacking, &record, err)) {
			return -1;
		}
	}
	if (region.at < region.size)
		note_damage(file, "the record at offset %zu%s is cut short or damaged", region.at,
			    unpacking ? "" : " of the unpacked data");
	kept->size = region.at;
	file->size += kept->size - kept->at;
	return 0;
}

static int add_region(struct tc_perf_file *file, struct tc_cursor region, struct tc_error *err)
{
	TC_AUTO(end_unpacking) struct unpacking unpacking = { .plain.fd = -1 };

	if (add_records(file, region, &unpacking, err))
		return -1;
	if (!unpacking.plain.size)
		return 0;
	return map(file, unpacking.plain.fd, &region, err) ? -1
							   : add_records(file, region, NULL, err);
}

/* Takes an offset and a size from TABLE, and gives that part of WHOLE. */
static struct tc_cursor take_section(struct tc_cursor *table, struct tc_cursor whole)
{
	struct tc_cursor part;

	whole.at = 0;
	tc_cursor_bytes(&whole, tc_cursor_u64(table));
	part = take_part(&whole, tc_cursor_u64(table));
	part.overrun = whole.overrun || table->overrun;
	return part;
}

static int read_features(struct tc_perf_file *file, struct tc_cursor header, struct tc_cursor table,
			 struct tc_error *err)
{
	uint64_t bits = tc_cursor_u64(&header);
	struct tc_perf_record record;
	struct tc_cursor build_ids;

	/* The bits are in longs, and every file names its host. */
	if (file->big_endian && !(bits >> TC_PERF_HOSTNAME & 1))
		bits = bits << 32 | bits >> 32;
	for (unsigned feature = 0; feature < TC_PERF_FEATURES; feature++) {
		if (!(bits >> feature & 1))
			continue;
		file->features[feature] = take_section(&table, table);
		if (file->features[feature].overrun)
			note_damage(file,
				    "it is cut short: the descriptions at its end are missing");
	}
	for (build_ids = file->features[TC_PERF_BUILD_IDS];
	     tc_cursor_left(&build_ids) && tc_perf_next_record(&build_ids, &record);)
		if (add_build_id(file, &record, err))
			return -1;
	return 0;
}

static int read_header(struct tc_perf_file *file, struct tc_cursor header, struct tc_error *err)
{
	const uint64_t attr_size = tc_cursor_u64(&header);
	struct tc_cursor attrs = take_section(&header, header),
			 data = tc_cursor(header.data, header.size, file->big_endian);
	const uint64_t data_offset = tc_cursor_u64(&header), data_size = tc_cursor_u64(&header);
	struct tc_cursor table;

	tc_cursor_bytes(&header, SECTION_SIZE);
	tc_cursor_bytes(&data, data_offset);
	if (tc_cursor_left(&header) < FEATURE_WORDS * sizeof(uint64_t) || attrs.overrun ||
	    data.overrun || attr_size < SECTION_SIZE)
		return tc_fail(err, EBADMSG,
			       "the header of this perf.data is cut short or damaged");
	while (tc_cursor_left(&attrs)) {
		const struct tc_cursor attr = take_part(&attrs, attr_size - SECTION_SIZE);

		if (add_event(file, attr, take_section(&attrs, data), err))
			return -1;
	}
	table = data;
	if (!data_size) {
		note_damage(file,
			    "perf did not finish it: it may have been killed, or still be running");
	} else if (!tc_cursor_bytes(&table, data_size)) {
		note_damage(file, "it is cut short at offset %zu", data.size);
	} else {
		data.size = table.at;
		if (read_features(file, header, table, err))
			return -1;
	}
	return add_region(file, data, err);
}

static int read_head_file(struct tc_perf_file *file, int fd, struct tc_error *err)
{
	struct tc_cursor whole;
	struct stat status;
	const char *magic;

	if (map(file, fd, &whole, err))
		return -1;
	file->written = fstat(fd, &status) ? 0 : status.st_mtime;
	magic = tc_cursor_bytes(&whole, MAGIC_SIZE);
	whole.big_endian = file->big_endian = magic && *magic == '2';
	if (tc_cursor_u64(&whole) == PIPE_HEADER_SIZE)
		return add_region(file, whole, err);
	return read_header(file, whole, err);
}

static int open_member(int folder, const char *name)
{
	TC_AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	return fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) ? -1 : tc_take_fd(&fd);
}

bool tc_is_perf_folder(int fd)
{
	TC_AUTO_CLOSE int head = open_member(fd, FOLDER_HEAD);
	char magic[MAGIC_SIZE];

	return head >= 0 && tc_read_all(head, magic, sizeof(magic)) == sizeof(magic) &&
	       tc_input_kind(magic, sizeof(magic)) == TC_KIND_PERF_DATA;
}

/* Each of perf's threads wrote bare records to a file of its own. */
static int read_folder(struct tc_perf_file *file, int folder, struct tc_error *err)
{
	for (unsigned i = 0; i < TC_MAX_CPUS; i++) {
		TC_AUTO_CLOSE int fd = -1;
		struct tc_cursor region;
		char name[32];

		snprintf(name, sizeof(name), FOLDER_HEAD ".%u", i);
		if (faccessat(folder, name, F_OK, 0))
			break;
		if ((fd = open_member(folder, name)) < 0)
			return tc_fail_errno(err, "cannot read %s in it", name);
		if (map(file, fd, &region, err) || add_region(file, region, err))
			return -1;
	}
	return 0;
}

static int read_parts(struct tc_perf_file *file, const struct tc_unpacked_parts *parts,
		      struct tc_error *err)
{
	struct tc_cursor all;

	if (parts->sizes.count && map(file, parts->all.fd, &all, err))
		return -1;
	for (size_t i = 0; i < parts->sizes.count; i++)
		if (add_region(file, take_part(&all, parts->sizes.items[i]), err))
			return -1;
	return 0;
}

static int name_events(struct tc_perf_file *file, struct tc_error *err)
{
	struct tc_cursor names = file->features[TC_PERF_EVENT_NAMES];
	const uint32_t count = tc_cursor_left(&names) ? tc_cursor_u32(&names) : 0;
	const uint32_t attr_size = count ? tc_cursor_u32(&names) : 0;

	for (size_t i = 0; i < file->events.count; i++) {
		struct tc_perf_event *event = file->events.items[i];
		const char *name = "";
		char numbers[64];

		if (count == file->events.count && tc_cursor_bytes(&names, attr_size)) {
			const uint32_t ids = tc_cursor_u32(&names);

			name = tc_perf_take_string(&names);
			tc_cursor_bytes(&names, ids * (uint64_t)sizeof(uint64_t));
		}
		snprintf(numbers, sizeof(numbers), "type%" PRIu32 "/config=0x%" PRIx64 "/",
			 event->type, event->config);
		if (!(event->name = strndup(*name ? name : numbers, UINT8_MAX)))
			return tc_fail_memory(err);
	}
	return 0;
}

int tc_perf_file_read(struct tc_perf_file *file, int fd, const struct tc_unpacked_parts *parts,
		      struct tc_error *err)
{
	TC_AUTO_CLOSE int head = open_member(fd, FOLDER_HEAD);
	struct tc_cursor version;
	size_t own_regions;
	bool has_parts;

	if (read_head_file(file, head < 0 ? fd : head, err))
		return -1;
	own_regions = file->regions.count;
	version = file->features[TC_PERF_FOLDER_VERSION];
	has_parts = tc_cursor_left(&version) && tc_cursor_u64(&version);
	if (head >= 0 ? read_folder(file, fd, err) : has_parts && read_parts(file, parts, err))
		return -1;
	if (has_parts && file->regions.count == own_regions) {
		tc_error_set(err, ENODATA,
			     "perf record --threads made it, and its events are in the files "
			     "data.0, data.1 and so on");
		return tc_hint(err, "Name the folder that holds them all, or an archive of that.");
	}
	if (file->events.count)
		return name_events(file, err);
	return tc_fail(err, EBADMSG,
		       "this perf.data describes no events: it is cut short or damaged");
}
