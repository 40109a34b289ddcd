/* The layout of a perf.data: what it says about itself, and where its records lie. */
#pragma once

#include <time.h>

#include "base/array.h"
#include "base/cursor.h"
#include "base/damage.h"
#include "base/map.h"
#include "import/unpack.h"

#define TC_PERF_MOST_EVENTS 65536
#define TC_PERF_HEADER_SIZE 8
/* Types of record below this are the kernel's, and the others are perf's own. */
#define TC_PERF_FIRST_TOOL_RECORD 64

enum tc_perf_feature {
	TC_PERF_TRACING_DATA = 1,
	TC_PERF_BUILD_IDS = 2,
	TC_PERF_HOSTNAME = 3,
	TC_PERF_RELEASE = 4,
	TC_PERF_VERSION = 5,
	TC_PERF_ARCHITECTURE = 6,
	TC_PERF_CPU_COUNT = 7,
	TC_PERF_COMMAND_LINE = 11,
	TC_PERF_EVENT_NAMES = 12,
	TC_PERF_FOLDER_VERSION = 24,
	TC_PERF_FEATURES,
};

/* What we need of a struct perf_event_attr. */
struct tc_perf_event {
	uint32_t type;
	uint64_t config, period, sample_type, read_format;
	bool by_frequency, inherits, has_sample_ids;
	int32_t clock; /* -1 for perf's own */
	char *name;
	/* Where the fields that every sample starts with lie in it; -1 for one that it lacks. */
	struct {
		int id, ip, task, time, address, cpu, period, end;
	} at;

	uint32_t cpus; /* it was counted on so many; 0 if that is not known */

	/* The importer's own. */
	uint64_t samples;
	bool has_format; /* a tracepoint whose format the file holds */
};

/* One counter of an event, on one CPU or for one task. */
struct tc_perf_counter {
	struct tc_perf_event *event;
	int32_t cpu; /* -1 if it is not known */
};

struct tc_perf_record {
	uint32_t type;
	uint16_t misc;
	struct tc_cursor body;
};

struct tc_perf_file {
	bool big_endian;
	uint64_t size; /* of its records, once unpacked */
	time_t written;
	TC_ARRAY(struct tc_perf_event *) events;
	struct tc_map counters; /* by id */
	size_t counter_ids;
	struct tc_cursor features[TC_PERF_FEATURES];
	TC_ARRAY(struct tc_perf_record) build_ids;
	/* Runs of whole records. Compressed ones have been unpacked into further runs. */
	TC_ARRAY(struct tc_cursor) regions;
	bool of_chosen_tasks; /* not of all tasks */
	uint64_t hardware_trace_bytes, counter_records;
	struct tc_first_damage damage;

	TC_ARRAY(struct tc_mapped_file) mapped; /* they lend all of the above */
};

/* Fills the zeroed FILE. Free it after a failure too. */
int tc_perf_file_read(struct tc_perf_file *file, int fd, const struct tc_unpacked_parts *parts,
		      struct tc_error *err);
void tc_perf_file_free(struct tc_perf_file *file);

/* For tc_perf_next_record. Two of perf's own records give the size of data that follow them. */
bool tc_perf_take_trailing_data(struct tc_cursor *region, struct tc_perf_record *record);

/* False at the end, or if the next record is not whole. */
static inline bool tc_perf_next_record(struct tc_cursor *region, struct tc_perf_record *record)
{
	const uint8_t *header = region->data + region->at;
	const size_t left = tc_cursor_left(region);
	const bool big_endian = region->big_endian;
	const size_t size = left < TC_PERF_HEADER_SIZE ? 0 : tc_load16(header + 6, big_endian);
	struct tc_cursor rest;

	if (size < TC_PERF_HEADER_SIZE || size > left)
		return false;
	record->type = tc_load32(header, big_endian);
	record->misc = tc_load16(header + 4, big_endian);
	record->body =
		tc_cursor(header + TC_PERF_HEADER_SIZE, size - TC_PERF_HEADER_SIZE, big_endian);
	if (TC_LIKELY(record->type < TC_PERF_FIRST_TOOL_RECORD)) {
		region->at += size;
		return true;
	}
	rest = *region;
	rest.at += size;
	if (!tc_perf_take_trailing_data(&rest, record))
		return false;
	*region = rest;
	return true;
}

/* Lends the next string of a feature; "" if there is none. */
const char *tc_perf_take_string(struct tc_cursor *feature);

static inline const char *tc_perf_text(const struct tc_perf_file *file,
				       enum tc_perf_feature feature)
{
	struct tc_cursor cursor = file->features[feature];

	return tc_perf_take_string(&cursor);
}
