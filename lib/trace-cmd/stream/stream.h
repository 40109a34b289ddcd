/* One time-ordered walk over the CPUs and instances of traces, stored or live (see live.h). */
#pragma once

#include "container/reader.h"
#include "event/catalog.h"
#include "stream/clock.h"
#include "stream/sieve.h"

struct tc_stream;

/* Each costs a copy of the symbols. */
#define TC_MOST_BOOTS 8

/*
 * One input file, or the trace that is being made. A file whose buffers were filled in several
 * boots gives a trace for each, since those have their own addresses, tasks and time.
 */
struct tc_trace {
	const char *path;
	size_t index; /* in the order added */
	size_t file_index;
	bool is_further_boot; /* the trace before it is of the same file, and owns the reader */
	struct tc_trace *next_boot;
	struct tc_metadata *meta;
	struct tc_catalog *catalog;
	struct tc_reader *reader; /* NULL if it is live */
	struct tc_clock *clock;
	struct tc_naming *naming;
	size_t losses_ahead; /* see tc_stream_loss_ahead */
	uint64_t late_gaps;  /* how many live rounds began inside a gap */
	/* Of the losses that the walk has given: their sum, and how many had no count. */
	uint64_t marked_lost, uncounted_marks;
};

struct tc_trace_buffer {
	struct tc_trace *trace;
	size_t index; /* over the whole stream */
	size_t index_in_file;
	struct tc_buffer_info info;
	bool in_nanoseconds; /* false for a clock that only counts */
	bool is_synthetic; /* see event/synthetic.h. A loss in it hides nothing of the kernel's. */
	bool is_text;	   /* a latency tracer's: it has no events; see tc_stream_text */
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
	/* The page that holds it, lent like `data`, and its place there. */
	const uint8_t *page;
	uint32_t page_offset;
	bool starts_page;
	bool follows_skipped; /* a record that was sifted out came just before it on its CPU */
};

struct tc_stream *tc_stream_new(const struct tc_log *log, struct tc_error *err);
void tc_stream_free(struct tc_stream *stream);

/* Opens a file, before the walk starts, and lends its first trace. OPTIONS may be NULL. */
struct tc_trace *tc_stream_add_file(struct tc_stream *stream, const char *path,
				    const struct tc_trace_options *options, struct tc_error *err);

/* The same for an open file. The stream takes READER, also on failure. */
struct tc_trace *tc_stream_add_reader(struct tc_stream *stream, struct tc_reader *reader,
				      const char *path, const struct tc_trace_options *options,
				      struct tc_error *err);

size_t tc_stream_trace_count(const struct tc_stream *stream);
struct tc_trace *tc_stream_trace(const struct tc_stream *stream, size_t index);
size_t tc_stream_buffer_count(const struct tc_stream *stream);
const struct tc_trace_buffer *tc_stream_buffer(const struct tc_stream *stream, size_t index);

/* Appends the text of a buffer that `is_text`. */
int tc_stream_text(const struct tc_trace_buffer *buffer, struct tc_buf *out, struct tc_error *err);

/* What one CPU of a buffer holds, with corrected times. It does not disturb the walk. */
struct tc_extent {
	uint64_t offset, bytes; /* in the file */
	bool has_events;
	uint64_t first_time, last_time;
};

struct tc_extent tc_stream_extent(const struct tc_trace_buffer *buffer, uint32_t cpu);

/* The same over all CPUs of all traces; only its times are set. */
struct tc_extent tc_stream_whole_extent(const struct tc_stream *stream);

/* These narrow the walk, and come before its start. Losses are given whatever the kinds chosen. */
void tc_stream_skip_cpu(struct tc_stream *stream, const struct tc_trace_buffer *buffer,
			uint32_t cpu);
/*
 * Records are sifted as their pages are walked: before the merge, and on any thread. SIEVE is lent.
 */
void tc_stream_sift(struct tc_stream *stream, const struct tc_trace *trace,
		    const struct tc_sieve *sieve);
/* Only times from FROM to TO, both included; the start is found by seeking. */
void tc_stream_set_range(struct tc_stream *stream, uint64_t from, uint64_t to);
/* Lets so many threads read and decompress ahead of the walk. */
void tc_stream_set_readers(struct tc_stream *stream, unsigned threads);
/* Starts the walk of stored traces again, at TIME. What narrows it may be changed first. */
void tc_stream_seek(struct tc_stream *stream, uint64_t time);
/* The same from the beginning, and with nothing to narrow it. */
void tc_stream_rewind(struct tc_stream *stream);
/* Ends the walk, so that a sieve can be freed before the stream. */
void tc_stream_stop(struct tc_stream *stream);

/* The next item, lent until the next call; NULL at the end. Damaged parts are passed over. */
const struct tc_event *tc_stream_next(struct tc_stream *stream);

/*
 * Lends the item that follows the latest one on its own CPU, or NULL; the latest stays valid.
 * tc_stream_drop_peeked then takes that item out of the walk, as when a call and its return make
 * one line. Both stay valid until the call after that.
 */
const struct tc_event *tc_stream_peek(struct tc_stream *stream);
void tc_stream_drop_peeked(struct tc_stream *stream);

/* Whether the walk is inside a gap: on some CPU of BUFFER's trace, the next item is a loss. */
static inline bool tc_stream_loss_ahead(TC_UNUSED const struct tc_stream *stream,
					const struct tc_trace_buffer *buffer)
{
	return buffer->trace->losses_ahead;
}

/* How much of the pages the walk has passed, from 0 to 1. */
double tc_stream_progress(const struct tc_stream *stream);

/* After the walk: fails with the first damage met, its offset and its cause. */
int tc_stream_check(const struct tc_stream *stream, struct tc_error *err);
