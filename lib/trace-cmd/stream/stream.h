/* One time-ordered walk over the CPUs, instances and files of a trace. */
#pragma once

#include "event/catalog.h"

struct tc_stream;

/* One input file. */
struct tc_trace {
	const char *path;
	size_t index; /* in the order added */
	struct tc_metadata *meta;
	struct tc_catalog *catalog;
};

struct tc_trace_buffer {
	struct tc_trace *trace;
	size_t index; /* over the whole stream */
	struct tc_buffer_info info;
	bool in_nanoseconds; /* false for a clock that only counts */
};

#define TC_LOST_UNKNOWN (-1)

/* An event or, when `data` is NULL, a loss. A loss comes just before the event that follows it. */
struct tc_event {
	uint64_t time;	     /* with the trace's corrections applied */
	const uint8_t *data; /* lent until the next call; at least TC_COMMON_SIZE bytes */
	uint32_t size;
	uint32_t cpu;
	const struct tc_format *format; /* NULL if the trace has none for its id */
	const struct tc_trace_buffer *buffer;
	int64_t lost;	 /* of a loss: how many events, or TC_LOST_UNKNOWN */
	uint64_t offset; /* names the record within its file, the same on every walk */
};

struct tc_trace_options {
	int64_t offset;		   /* added to every time */
	uint64_t ticks_per_second; /* not 0: the times are ticks at this rate */
	bool ignore_date;
	bool raw_times; /* no correction at all */
};

struct tc_stream *tc_stream_new(const struct tc_log *log, struct tc_error *err);
void tc_stream_free(struct tc_stream *stream);

/* Opens a file, before the walk starts, and lends its description. OPTIONS may be NULL. */
struct tc_trace *tc_stream_add_file(struct tc_stream *stream, const char *path,
				    const struct tc_trace_options *options, struct tc_error *err);

size_t tc_stream_buffer_count(const struct tc_stream *stream);
const struct tc_trace_buffer *tc_stream_buffer(const struct tc_stream *stream, size_t index);

/* The next item, lent until the next call; NULL at the end. Damaged parts are passed over. */
const struct tc_event *tc_stream_next(struct tc_stream *stream);

/* After the walk: fails with the first damage met, its offset and its cause. */
int tc_stream_check(const struct tc_stream *stream, struct tc_error *err);
