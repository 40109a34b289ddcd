/* A stream's files and buffers, and the choices that narrow its walk. */
#include <inttypes.h>

#include "event/last_boot.h"
#include "event/synthetic.h"
#include "stream/naming.h"
#include "stream/state.h"

struct tc_stream *tc_stream_new(const struct tc_log *log, struct tc_error *err)
{
	struct tc_stream *stream = tc_allocate(sizeof(*stream), err);

	if (stream) {
		stream->log = log;
		stream->to = UINT64_MAX;
		stream->ready_until = tc_tournament_time(UINT64_MAX);
		pthread_mutex_init(&stream->damage.lock, NULL);
	}
	return stream;
}

static void free_trace(struct tc_stream_trace *owned)
{
	tc_naming_free(owned->trace.naming);
	tc_clock_free(owned->trace.clock);
	tc_catalog_free(owned->trace.catalog);
	if (!owned->trace.is_further_boot)
		tc_reader_free(owned->trace.reader);
	free(owned->path);
	free(owned);
}

void tc_stream_free(struct tc_stream *stream)
{
	if (!stream)
		return;
	tc_merge_free(stream);
	for (size_t i = 0; i < stream->buffers.count; i++)
		free(stream->buffers.items[i]);
	for (size_t i = 0; i < stream->traces.count; i++)
		free_trace(stream->traces.items[i]);
	free(stream->buffers.items);
	free(stream->traces.items);
	pthread_mutex_destroy(&stream->damage.lock);
	free(stream);
}

static int add_buffer(struct tc_stream *stream, struct tc_trace *trace, size_t index,
		      const struct tc_buffer_info *info, bool raw_times, struct tc_error *err)
{
	TC_AUTO_FREE struct tc_stream_buffer *owned = calloc(1, sizeof(*owned) + info->cpus);
	struct tc_stream_buffer **slot = owned ? TC_PUSH(&stream->buffers) : NULL;

	if (!slot)
		return tc_fail_memory(err);
	owned->buffer = (struct tc_trace_buffer){
		.trace = trace,
		.index = stream->buffers.count - 1,
		.index_in_file = index,
		.info = *info,
		.in_nanoseconds =
			!raw_times && tc_clock_gives_nanoseconds(trace->clock, info->clock),
		.is_synthetic = tc_buffer_is_synthetic(trace->meta, info->name),
		.is_text = trace->reader && tc_reader_is_text(trace->reader, index),
	};
	*slot = TC_TAKE(owned);
	return 0;
}

/* What is known of a trace before it is opened. Without a reader, it is live. */
struct origin {
	const char *path;
	struct tc_reader *reader;
	struct tc_metadata *meta;
	const struct tc_buffer_info *live_buffers;
	size_t buffer_count;
	const struct tc_trace_options *options;
};

static bool has_clock(const struct tc_stream *stream, const struct tc_trace *trace,
		      const char *clock)
{
	for (size_t i = 0; i < stream->buffers.count; i++) {
		const struct tc_trace_buffer *buffer = tc_stream_buffer(stream, i);

		if (buffer->trace == trace && strcmp(buffer->info.clock, clock) == 0)
			return true;
	}
	return false;
}

static uint64_t correct_time(const void *clock, uint64_t time)
{
	return tc_clock_correct(clock, 0, time);
}

/* For the boot that filled BUFFER. It joins the stream even if it fails, to be freed from there. */
static struct tc_trace *open_trace(struct tc_stream *stream, const struct origin *origin,
				   const char *buffer, struct tc_trace *same_file,
				   struct tc_error *err)
{
	const size_t index = stream->traces.count;
	TC_AUTO_FREE struct tc_stream_trace *owned = calloc(1, sizeof(*owned));
	struct tc_stream_trace **slot = owned ? TC_PUSH(&stream->traces) : NULL;
	struct tc_trace *trace;

	if (!slot) {
		tc_fail_memory(err);
		return NULL;
	}
	*slot = TC_TAKE(owned);
	trace = &(*slot)->trace;
	*trace = (struct tc_trace){
		.index = index,
		.file_index =
			index ? tc_stream_trace(stream, index - 1)->file_index + !same_file : 0,
		.is_further_boot = same_file,
		.meta = origin->meta,
		.reader = origin->reader,
	};
	if (same_file)
		same_file->next_boot = trace;
	if (!(trace->path = (*slot)->path = strdup(origin->path))) {
		tc_fail_memory(err);
		return NULL;
	}
	if (!(trace->catalog = tc_catalog_for_buffer(trace->meta, buffer, stream->log, err)) ||
	    !(trace->clock = tc_clock_new(trace->meta, origin->options, stream->log, err)) ||
	    !(trace->naming = tc_naming_new(trace, err)))
		return NULL;
	trace->catalog->correction = (struct tc_time_correction){ correct_time, trace->clock };
	return trace;
}

static const struct tc_buffer_info *info_of(const struct origin *origin, size_t buffer)
{
	return origin->reader ? tc_reader_buffer(origin->reader, buffer)
			      : &origin->live_buffers[buffer];
}

static bool has_stored_pages(const struct origin *origin, size_t buffer)
{
	for (uint32_t cpu = 0; origin->reader && cpu < info_of(origin, buffer)->cpus; cpu++)
		if (tc_reader_span(origin->reader, buffer, cpu).size)
			return true;
	return false;
}

/* An empty buffer is of no boot, and goes with the FIRST trace of its file. */
static struct tc_trace *trace_of_buffer(struct tc_stream *stream, const struct origin *origin,
					struct tc_trace *first, size_t buffer, struct tc_error *err)
{
	TC_AUTO(tc_last_boot_free) struct tc_last_boot boot = { 0 };
	const char *name = info_of(origin, buffer)->name;
	struct tc_trace *last = first;

	if (!has_stored_pages(origin, buffer))
		return first;
	if (tc_last_boot_of(&boot, origin->meta, name, err))
		return NULL;
	for (struct tc_trace *trace = first; trace; last = trace, trace = trace->next_boot)
		if (trace->catalog->earlier_boot == tc_last_boot_id(&boot))
			return trace;
	if (stream->traces.count - first->index < TC_MOST_BOOTS)
		return open_trace(stream, origin, name, last, err);
	tc_error_set(err, E2BIG, "its buffers come from more than %d boots", TC_MOST_BOOTS);
	return NULL;
}

static struct tc_trace *open_traces(struct tc_stream *stream, const struct origin *origin,
				    struct tc_error *err)
{
	struct tc_trace *first;
	size_t filled = 0;

	while (filled < origin->buffer_count && !has_stored_pages(origin, filled))
		filled++;
	first = open_trace(stream, origin,
			   filled < origin->buffer_count ? info_of(origin, filled)->name : NULL,
			   NULL, err);
	for (size_t i = 0; first && i < origin->buffer_count; i++) {
		struct tc_trace *trace = trace_of_buffer(stream, origin, first, i, err);

		if (!trace || add_buffer(stream, trace, i, info_of(origin, i),
					 origin->options->raw_times, err))
			return NULL;
	}
	/* The task log's times mean nothing beside those of another clock or boot. */
	for (struct tc_trace *trace = first; trace; trace = trace->next_boot)
		if (trace->catalog->earlier_boot ||
		    !has_clock(stream, trace, trace->naming->log.clock))
			trace->naming->log.changes.count = 0;
	return first;
}

static struct tc_trace *add_trace(struct tc_stream *stream, struct origin origin,
				  struct tc_error *err)
{
	static const struct tc_trace_options defaults;
	const size_t buffers_before = stream->buffers.count, traces_before = stream->traces.count;
	struct tc_trace *first;

	if (!origin.options)
		origin.options = &defaults;
	first = open_traces(stream, &origin, err);
	if (first)
		return first;
	tc_context(err, "%s", origin.path);
	if (stream->traces.count == traces_before)
		tc_reader_free(origin.reader);
	while (stream->buffers.count > buffers_before)
		free(stream->buffers.items[--stream->buffers.count]);
	while (stream->traces.count > traces_before)
		free_trace(stream->traces.items[--stream->traces.count]);
	return NULL;
}

struct tc_trace *tc_stream_add_reader(struct tc_stream *stream, struct tc_reader *reader,
				      const char *path, const struct tc_trace_options *options,
				      struct tc_error *err)
{
	const struct origin origin = { path, reader, tc_reader_metadata(reader),
				       .buffer_count = tc_reader_buffer_count(reader),
				       .options = options };

	return add_trace(stream, origin, err);
}

int tc_stream_add_live(struct tc_stream *stream, struct tc_metadata *meta,
		       const struct tc_buffer_info *buffers, size_t count, struct tc_error *err)
{
	const struct origin origin = { "the live trace", NULL, meta, buffers, count };

	return add_trace(stream, origin, err) ? 0 : -1;
}

struct tc_trace *tc_stream_add_file(struct tc_stream *stream, const char *path,
				    const struct tc_trace_options *options, struct tc_error *err)
{
	struct tc_reader *reader = tc_reader_open(path, err);

	return reader ? tc_stream_add_reader(stream, reader, path, options, err) : NULL;
}

size_t tc_stream_trace_count(const struct tc_stream *stream)
{
	return stream->traces.count;
}

struct tc_trace *tc_stream_trace(const struct tc_stream *stream, size_t index)
{
	return &stream->traces.items[index]->trace;
}

size_t tc_stream_buffer_count(const struct tc_stream *stream)
{
	return stream->buffers.count;
}

const struct tc_trace_buffer *tc_stream_buffer(const struct tc_stream *stream, size_t index)
{
	return &stream->buffers.items[index]->buffer;
}

int tc_stream_text(const struct tc_trace_buffer *buffer, struct tc_buf *out, struct tc_error *err)
{
	return tc_reader_text(buffer->trace->reader, buffer->index_in_file, out, err);
}

void tc_stream_skip_cpu(struct tc_stream *stream, const struct tc_trace_buffer *buffer,
			uint32_t cpu)
{
	if (cpu < buffer->info.cpus)
		stream->buffers.items[buffer->index]->skipped_cpus[cpu] = true;
}

void tc_stream_sift(struct tc_stream *stream, const struct tc_trace *trace,
		    const struct tc_sieve *sieve)
{
	stream->traces.items[trace->index]->sieve = sieve;
}

void tc_stream_set_range(struct tc_stream *stream, uint64_t from, uint64_t to)
{
	stream->from = from;
	stream->to = to;
}

void tc_stream_set_readers(struct tc_stream *stream, unsigned threads)
{
	stream->reader_threads = threads;
}

void tc_stream_rewind(struct tc_stream *stream)
{
	tc_stream_seek(stream, 0);
	stream->to = UINT64_MAX;
	for (size_t i = 0; i < stream->traces.count; i++)
		stream->traces.items[i]->sieve = NULL;
	for (size_t i = 0; i < stream->buffers.count; i++)
		memset(stream->buffers.items[i]->skipped_cpus, 0,
		       stream->buffers.items[i]->buffer.info.cpus);
}

void tc_stream_seek(struct tc_stream *stream, uint64_t time)
{
	tc_merge_free(stream);
	for (size_t i = 0; i < stream->traces.count; i++) {
		struct tc_trace *trace = tc_stream_trace(stream, i);

		trace->marked_lost = trace->uncounted_marks = 0;
		tc_naming_rewind(trace->naming);
	}
	stream->damage.count = 0;
	stream->from = time;
	stream->started = false;
}

int tc_stream_check(const struct tc_stream *stream, struct tc_error *err)
{
	for (size_t i = 0; i < stream->traces.count; i++) {
		const struct tc_trace *trace = tc_stream_trace(stream, i);

		if ((trace->reader && tc_reader_check(trace->reader, err)) ||
		    tc_catalog_check(trace->catalog, err))
			return -1;
	}
	if (!stream->damage.count)
		return 0;
	*err = stream->damage.first;
	if (stream->damage.count > 1)
		return tc_hint(err,
			       "There are %" PRIu64 " damaged places. Every other event was read.",
			       stream->damage.count);
	return tc_hint(err, "Every other event was read.");
}
