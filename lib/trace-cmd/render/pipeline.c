/*
 * Every thread does the same: it takes its turn at the stream to fill a batch, prints the batch
 * while others take theirs, and takes its turn at the output. A batch thus stays in one CPU's cache
 * from start to end, and no thread exists only to wait for another.
 */
#include "render/pipeline.h"

#include <fcntl.h>
#include <pthread.h>

#include "base/cpus.h"
#include "base/flush.h"
#include "render/line.h"
#include "render/pipe_pages.h"

#define BATCH_LINES 1024
#define BATCH_BYTES (96 * TC_KIB)
#define WRITE_SIZE (64 * TC_KIB)
#define PIPE_SIZE (1024 * 1024)
/* Beyond this, the turns at the stream and at the output are all that threads wait for. */
#define MOST_USEFUL_THREADS 8

struct pending_line {
	struct tc_line line;
	size_t record_at; /* in `records` */
	size_t ready_end; /* how much of `ready` comes before it */
};

struct batch {
	uint64_t number;
	size_t count;
	struct pending_line lines[BATCH_LINES];
	struct tc_buf records;
	struct tc_buf ready; /* text that was made in order */
	struct tc_buf text;
	struct tc_pipe_pages pages;
};

struct pipeline {
	struct tc_renderer *renderer;
	struct tc_selection *selection;
	struct tc_model *model; /* if lines depend on one */
	const struct tc_pipeline_options *options;

	pthread_mutex_t stream_lock;
	uint64_t batches_filled;
	bool ended;

	pthread_mutex_t output_lock;
	pthread_cond_t turn_changed;
	uint64_t batches_written;

	/* Set by the thread whose turn at the output it is. */
	bool failed;
	struct tc_error *err;
};

static void report_progress(const struct pipeline *pipeline)
{
	if (pipeline->options->progress)
		pipeline->options->progress(
			pipeline->options->context,
			tc_stream_progress(tc_selection_stream(pipeline->selection)));
}

static inline const struct tc_event *next_event(const struct pipeline *pipeline)
{
	const struct tc_scene *scene;

	if (TC_LIKELY(!pipeline->model))
		return tc_selection_next(pipeline->selection);
	scene = tc_model_next(pipeline->model);
	return scene ? scene->event : NULL;
}

static int write_text(const struct pipeline *pipeline, struct tc_buf *text)
{
	return tc_flush(pipeline->options->fd, text, pipeline->err);
}

/* Sizes start small and double, so that the first lines show at once even if few events pass. */
static size_t share_of(size_t whole, uint64_t number)
{
	return number < 8 ? whole >> (8 - number) : whole;
}

static int run_alone(struct pipeline *pipeline)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	const struct tc_event *event;
	size_t limit = 0;

	while ((event = next_event(pipeline))) {
		tc_render_event(pipeline->renderer, event, &text);
		if (TC_LIKELY(text.size < limit && !text.failed))
			continue;
		if (write_text(pipeline, &text))
			return -1;
		limit = share_of(WRITE_SIZE, pipeline->batches_written++);
		report_progress(pipeline);
	}
	return write_text(pipeline, &text);
}

static void fill(struct pipeline *pipeline, struct batch *batch)
{
	const size_t limit = share_of(BATCH_LINES, batch->number);
	size_t count = 0;

	batch->records.size = batch->ready.size = 0;
	while (count < limit && batch->records.size + batch->ready.size < BATCH_BYTES) {
		const struct tc_event *event = next_event(pipeline);
		struct pending_line *pending = &batch->lines[count];

		if (TC_UNLIKELY(!event)) {
			pipeline->ended = true;
			break;
		}
		if (!tc_renderer_note(pipeline->renderer, event, &pending->line, &batch->ready))
			continue;
		pending->record_at = batch->records.size;
		pending->ready_end = batch->ready.size;
		tc_buf_add(&batch->records, pending->line.record.data, pending->line.record.size);
		count++;
	}
	batch->count = count;
}

static bool take_batch(struct pipeline *pipeline, struct batch *batch)
{
	bool taken;

	pthread_mutex_lock(&pipeline->stream_lock);
	taken = !pipeline->ended && !__atomic_load_n(&pipeline->failed, __ATOMIC_RELAXED);
	if (taken) {
		batch->number = pipeline->batches_filled++;
		fill(pipeline, batch);
		report_progress(pipeline);
	}
	pthread_mutex_unlock(&pipeline->stream_lock);
	return taken;
}

static void print(const struct tc_render_options *options, struct batch *batch)
{
	const char *ready = tc_buf_text(&batch->ready);
	size_t ready_at = 0;

	batch->text.failed |= batch->records.failed || batch->ready.failed;
	if (batch->text.failed)
		return;
	for (size_t i = 0; i < batch->count; i++) {
		struct pending_line *pending = &batch->lines[i];

		if (TC_UNLIKELY(pending->ready_end > ready_at)) {
			tc_buf_add(&batch->text, ready + ready_at, pending->ready_end - ready_at);
			ready_at = pending->ready_end;
		}
		pending->line.record.data = (uint8_t *)batch->records.data + pending->record_at;
		tc_line_print(options, &pending->line, &batch->text);
	}
	tc_buf_add(&batch->text, ready + ready_at, batch->ready.size - ready_at);
}

static void write_in_turn(struct pipeline *pipeline, struct batch *batch)
{
	char *copy = tc_pipe_pages_copy(&batch->pages, &batch->text);

	pthread_mutex_lock(&pipeline->output_lock);
	while (pipeline->batches_written != batch->number)
		pthread_cond_wait(&pipeline->turn_changed, &pipeline->output_lock);
	if (!pipeline->failed && copy)
		tc_pipe_pages_send(pipeline->options->fd, copy, &batch->text);
	if (!pipeline->failed && write_text(pipeline, &batch->text))
		__atomic_store_n(&pipeline->failed, true, __ATOMIC_RELAXED);
	pipeline->batches_written++;
	pthread_mutex_unlock(&pipeline->output_lock);
	pthread_cond_broadcast(&pipeline->turn_changed);
}

/* A thread that gets no memory leaves the work to the others. */
static void *work(void *argument)
{
	struct pipeline *pipeline = argument;
	struct batch *batch = calloc(1, sizeof(*batch));

	if (!batch)
		return NULL;
	tc_pipe_pages_open(&batch->pages, pipeline->options->fd);
	while (take_batch(pipeline, batch)) {
		print(tc_renderer_options(pipeline->renderer), batch);
		write_in_turn(pipeline, batch);
	}
	tc_buf_free(&batch->records);
	tc_buf_free(&batch->ready);
	tc_buf_free(&batch->text);
	tc_pipe_pages_close(&batch->pages);
	free(batch);
	return NULL;
}

static int run_together(struct pipeline *pipeline, unsigned int threads)
{
	pthread_t others[TC_PIPELINE_MOST_THREADS];
	size_t started = 0;

	while (started + 1 < threads && pthread_create(&others[started], NULL, work, pipeline) == 0)
		started++;
	work(pipeline);
	while (started)
		pthread_join(others[--started], NULL);
	if (pipeline->failed)
		return -1;
	return pipeline->ended ? 0 : tc_fail_memory(pipeline->err);
}

int tc_pipeline_run(struct tc_renderer *renderer, struct tc_selection *selection,
		    const struct tc_pipeline_options *options, struct tc_error *err)
{
	const unsigned int threads = options->threads
					     ? TC_MIN(options->threads, TC_PIPELINE_MOST_THREADS)
					     : TC_MIN(tc_usable_cpus(), MOST_USEFUL_THREADS);
	struct pipeline pipeline = {
		.renderer = renderer,
		.selection = selection,
		.model = tc_renderer_options(renderer)->wakeup_latencies,
		.options = options,
		.stream_lock = PTHREAD_MUTEX_INITIALIZER,
		.output_lock = PTHREAD_MUTEX_INITIALIZER,
		.turn_changed = PTHREAD_COND_INITIALIZER,
		.err = err,
	};

	/* Fewer switches between us and the reader. It fails harmlessly on anything but a pipe. */
	fcntl(options->fd, F_SETPIPE_SZ, PIPE_SIZE);
	tc_stream_set_readers(tc_selection_stream(selection), threads - 1);
	return threads < 2 ? run_alone(&pipeline) : run_together(&pipeline, threads);
}
