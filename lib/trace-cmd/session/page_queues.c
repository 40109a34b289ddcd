#include "session/page_queues.h"

#include <stdio.h>
#include <sys/eventfd.h>

#include "base/guard.h"
#include "base/io.h"
#include "ring/page.h"
#include "transport/link.h"

/* What the stream is given of one CPU at a time, so that the next round comes soon. */
#define MOST_BACKLOG (256 * TC_KIB)
/* Of all CPUs together. Beyond it, events wait in the kernel. */
#define MOST_QUEUED (64 * TC_MIB)
/* So many nearly empty pages in a row mean that we are at the writer's heels. */
#define MOST_SPARSE_PAGES 4

struct queued_page {
	struct queued_page *next;
	uint8_t bytes[];
};

struct queue {
	int fd;
	size_t buffer;
	uint32_t cpu;
	struct tc_page_layout layout;
	struct queued_page *oldest, *newest;
	size_t size;
	struct tc_sifted_cpu sifted;
};

struct tc_page_queues {
	struct tc_live *live;
	struct tc_sifter *sifter;
	pthread_mutex_t lock; /* for the next three */
	TC_ARRAY(struct queue) all;
	size_t size;
	uint64_t rounds;

	pthread_t guard;
	int stop_fd; /* -1 if there is no guard */
	int interval_ms;
};

/* Why filling a queue ended. */
enum fill {
	FILL_FAILED = -1,
	FILL_GOES_ON,
	KERNEL_IS_EMPTY,
	AT_WRITERS_HEELS,
	QUEUE_IS_FULL,
};

static int open_queue(struct tc_page_queues *queues, const struct tc_tracefs *fs, size_t index,
		      uint32_t cpu, struct tc_error *err)
{
	const struct tc_trace_buffer *buffer =
		tc_stream_buffer(tc_live_stream(queues->live), index);
	TC_AUTO_CLOSE int fd = -1;
	struct queue *queue;
	char file[64];

	snprintf(file, sizeof(file), "per_cpu/cpu%u/trace_pipe_raw", cpu);
	fd = tc_tracefs_open_file(fs, buffer->info.name, file, O_RDONLY | O_NONBLOCK, err);
	if (fd < 0)
		return err->code == ENODEV || err->code == ENOENT ? 0 : -1;
	queue = TC_PUSH(&queues->all);
	if (!queue)
		return tc_fail_memory(err);
	*queue = (struct queue){
		.fd = tc_take_fd(&fd),
		.buffer = index,
		.cpu = cpu,
		.layout = { buffer->info.page_size, buffer->trace->catalog->long_size,
			    buffer->trace->catalog->big_endian },
	};
	return 0;
}

struct tc_page_queues *tc_page_queues_open(struct tc_live *live, size_t buffer_count,
					   struct tc_sifter *sifter, struct tc_error *err)
{
	struct tc_page_queues *queues = tc_allocate(sizeof(*queues), err);
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	int failed;

	if (!queues)
		return NULL;
	*queues = (struct tc_page_queues){ .live = live, .sifter = sifter, .stop_fd = -1 };
	tc_guard_init_lock(&queues->lock);
	failed = tc_tracefs_open(&fs, err);
	for (size_t i = 0; i < buffer_count; i++)
		for (uint32_t cpu = 0;
		     !failed && cpu < tc_stream_buffer(tc_live_stream(live), i)->info.cpus; cpu++)
			failed = open_queue(queues, &fs, i, cpu, err);
	if (!failed)
		return queues;
	tc_page_queues_close(queues);
	return NULL;
}

static void drop_oldest(struct tc_page_queues *queues, struct queue *queue)
{
	struct queued_page *page = queue->oldest;

	queue->oldest = page->next;
	queue->size -= queue->layout.page_size;
	queues->size -= queue->layout.page_size;
	free(page);
}

void tc_page_queues_close(struct tc_page_queues *queues)
{
	if (!queues)
		return;
	if (queues->stop_fd >= 0) {
		eventfd_write(queues->stop_fd, 1);
		pthread_join(queues->guard, NULL);
		close(queues->stop_fd);
	}
	for (size_t i = 0; i < queues->all.count; i++) {
		while (queues->all.items[i].oldest)
			drop_oldest(queues, &queues->all.items[i]);
		close(queues->all.items[i].fd);
	}
	pthread_mutex_destroy(&queues->lock);
	free(queues->all.items);
	free(queues);
}

static enum fill add_page(struct tc_page_queues *queues, struct queue *queue, struct tc_error *err)
{
	const size_t page_size = queue->layout.page_size;
	TC_AUTO_FREE struct queued_page *page = tc_allocate(sizeof(*page) + page_size, err);
	ssize_t size;

	if (!page)
		return FILL_FAILED;
	size = read(queue->fd, page->bytes, page_size);
	/* ENODEV: the CPU has never been online. */
	if (size == 0 || (size < 0 && (errno == EAGAIN || errno == ENODEV)))
		return KERNEL_IS_EMPTY;
	if (size < 0)
		return tc_fail_errno(err, "cannot read the buffer of CPU %u", queue->cpu);
	*(queue->oldest ? &queue->newest->next : &queue->oldest) = page;
	queue->newest = TC_TAKE(page);
	queue->size += page_size;
	queues->size += page_size;
	return FILL_GOES_ON;
}

static bool is_sparse(const struct tc_page_layout *layout, const uint8_t *page)
{
	struct tc_page_walk walk;

	tc_page_walk_start(&walk, layout, page);
	return walk.end < layout->page_size / 8;
}

/* Each queue may always hold one round's pages, or a full one would hold the others up. */
static enum fill fill(struct tc_page_queues *queues, struct queue *queue, bool last,
		      struct tc_error *err)
{
	for (unsigned sparse = 0; last || sparse < MOST_SPARSE_PAGES;) {
		const enum fill result = queues->size < MOST_QUEUED || queue->size < MOST_BACKLOG
						 ? add_page(queues, queue, err)
						 : QUEUE_IS_FULL;

		if (result != FILL_GOES_ON)
			return result;
		sparse = is_sparse(&queue->layout, queue->newest->bytes) ? sparse + 1 : 0;
	}
	return AT_WRITERS_HEELS;
}

static int feed(struct tc_page_queues *queues, struct queue *queue, bool last, struct tc_error *err)
{
	const enum fill ending = fill(queues, queue, last, err);
	struct tc_live *live = queues->live;

	if (ending == FILL_FAILED)
		return -1;
	while (queue->oldest && tc_live_backlog(live, queue->buffer, queue->cpu) < MOST_BACKLOG) {
		uint8_t *page = queue->oldest->bytes;
		const int left = tc_sift_page(queues->sifter, &queue->sifted, &queue->layout, page,
					      &(uint64_t){ 0 }, err);

		if (left < 0 ||
		    (left && tc_live_add_page(live, queue->buffer, queue->cpu, page, err)))
			return -1;
		drop_oldest(queues, queue);
	}
	if (queue->oldest || ending != KERNEL_IS_EMPTY)
		tc_live_more_waits(live, queue->buffer, queue->cpu);
	return queue->oldest || ending == QUEUE_IS_FULL;
}

int tc_page_queues_feed(struct tc_page_queues *queues, bool last, struct tc_error *err)
{
	int result = 0;

	pthread_mutex_lock(&queues->lock);
	queues->rounds++;
	for (size_t i = 0; i < queues->all.count && result >= 0; i++)
		result |= feed(queues, &queues->all.items[i], last, err);
	pthread_mutex_unlock(&queues->lock);
	return result;
}

/* The caller's next round meets any failure again, and reports it. */
static void *guard(void *argument)
{
	struct tc_page_queues *queues = argument;
	struct tc_error ignored;
	uint64_t rounds = 0;

	while (!tc_is_readable(queues->stop_fd, queues->interval_ms)) {
		pthread_mutex_lock(&queues->lock);
		for (size_t i = 0; rounds == queues->rounds && i < queues->all.count; i++)
			fill(queues, &queues->all.items[i], false, &ignored);
		rounds = queues->rounds;
		pthread_mutex_unlock(&queues->lock);
	}
	return NULL;
}

int tc_page_queues_guard(struct tc_page_queues *queues, uint64_t interval_us, struct tc_error *err)
{
	queues->interval_ms = (int)(interval_us / 1000);
	queues->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (queues->stop_fd < 0 || tc_guard_start(&queues->guard, guard, queues)) {
		tc_error_set_errno(err, "cannot start a thread to read the buffers");
		tc_close(&queues->stop_fd);
		return -1;
	}
	return 0;
}
