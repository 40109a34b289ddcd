#include "session/live.h"

#include <stdio.h>

#include "base/timer.h"
#include "kernel/tracefs.h"
#include "ring/page.h"

#define DEFAULT_INTERVAL_US 25000
/* What is taken ahead of the reader from one CPU. Beyond it, events wait in the kernel. */
#define MOST_BACKLOG (512 * TC_KIB)
/* So many nearly empty pages in a row mean that we are at the writer's heels. */
#define MOST_SPARSE_PAGES 4

struct cpu_buffer {
	int fd;
	size_t buffer;
	uint32_t cpu;
	struct tc_page_layout layout;
};

struct live_destination {
	struct tc_destination base;
	struct tc_live_reader reader;
	const struct tc_log *log;
	struct tc_live *live;
	TC_ARRAY(struct cpu_buffer) cpus;
	uint8_t *page;
	bool reader_done;
};

static int open_cpu(struct live_destination *self, const struct tc_tracefs *fs, size_t index,
		    uint32_t cpu, struct tc_error *err)
{
	const struct tc_trace_buffer *buffer = tc_live_buffer(self->live, index);
	TC_AUTO_CLOSE int fd = -1;
	struct cpu_buffer *from;
	char file[64];

	snprintf(file, sizeof(file), "per_cpu/cpu%u/trace_pipe_raw", cpu);
	fd = tc_tracefs_open_file(fs, buffer->info.name, file, O_RDONLY | O_NONBLOCK, err);
	if (fd < 0)
		return err->code == ENODEV ? 0 : -1;
	from = TC_PUSH(&self->cpus);
	if (!from)
		return tc_fail_memory(err);
	*from = (struct cpu_buffer){
		.fd = tc_take_fd(&fd),
		.buffer = index,
		.cpu = cpu,
		.layout = { buffer->info.page_size, buffer->trace->catalog->long_size,
			    TC_HOST_BIG_ENDIAN },
	};
	return 0;
}

static int begin(struct tc_destination *base, struct tc_metadata *meta,
		 const struct tc_buffer_info *buffers, size_t buffer_count, struct tc_error *err)
{
	struct live_destination *self = (struct live_destination *)base;
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	size_t page_size = TC_MIN_PAGE_SIZE;

	self->live = tc_live_new(meta, buffers, buffer_count, self->log, err);
	if (!self->live || tc_tracefs_open(&fs, err))
		return -1;
	for (size_t i = 0; i + base->synthetic_buffers < buffer_count; i++) {
		page_size = TC_MAX(page_size, buffers[i].page_size);
		for (uint32_t cpu = 0; cpu < buffers[i].cpus; cpu++)
			if (open_cpu(self, &fs, i, cpu, err))
				return -1;
	}
	self->page = tc_allocate(page_size, err);
	return self->page ? self->reader.begin(self->reader.context, self->live, err) : -1;
}

static int take_page(struct tc_destination *base, size_t buffer, uint32_t cpu, const void *page,
		     struct tc_error *err)
{
	return tc_live_add_page(((struct live_destination *)base)->live, buffer, cpu, page, err);
}

static bool is_sparse(const struct tc_page_layout *layout, const uint8_t *page)
{
	struct tc_page_walk walk;

	tc_page_walk_start(&walk, layout, page);
	return walk.end < layout->page_size / 8;
}

/* Returns 1 if much was left in the kernel, else 0, or -1. */
static int take_pages(struct live_destination *self, const struct cpu_buffer *from, bool last,
		      struct tc_error *err)
{
	unsigned sparse = 0;

	while (tc_live_backlog(self->live, from->buffer, from->cpu) < MOST_BACKLOG &&
	       (last || sparse < MOST_SPARSE_PAGES)) {
		const ssize_t size = read(from->fd, self->page, from->layout.page_size);

		/* ENODEV: the CPU has never been online. */
		if (size == 0 || (size < 0 && (errno == EAGAIN || errno == ENODEV)))
			return 0;
		if (size < 0)
			return tc_fail_errno(err, "cannot read the buffer of CPU %u", from->cpu);
		sparse = is_sparse(&from->layout, self->page) ? sparse + 1 : 0;
		if (tc_live_add_page(self->live, from->buffer, from->cpu, self->page, err))
			return -1;
	}
	tc_live_more_waits(self->live, from->buffer, from->cpu);
	return last || sparse < MOST_SPARSE_PAGES;
}

/* Returns as `attend` does. BEHIND tells whether another round is due at once. */
static int run_round(struct live_destination *self, bool last, bool *behind, struct tc_error *err)
{
	int verdict = 0;

	*behind = false;
	for (size_t i = 0; i < self->cpus.count && !verdict; i++) {
		const int left = take_pages(self, &self->cpus.items[i], last, err);

		verdict = TC_MIN(left, 0);
		*behind |= left > 0;
	}
	if (!verdict)
		verdict = tc_live_end_round(self->live, last, err);
	if (!verdict)
		verdict = self->reader.read(self->reader.context, self->live, err);
	self->reader_done = verdict != 0;
	return verdict;
}

static int attend(struct tc_destination *base, struct tc_error *err)
{
	struct live_destination *self = (struct live_destination *)base;
	bool behind;
	const int verdict = run_round(self, false, &behind, err);

	tc_timer_set(base->watch_fd, behind ? 0 : self->reader.interval_us);
	return verdict;
}

/* An instance cannot be removed while one of its files is open. */
static void close_cpus(struct live_destination *self)
{
	while (self->cpus.count)
		close(self->cpus.items[--self->cpus.count].fd);
}

static int drain(struct tc_destination *base, struct tc_error *err)
{
	struct live_destination *self = (struct live_destination *)base;
	bool behind = self->page != NULL;
	int verdict = 0;

	while (behind && !self->reader_done)
		verdict = run_round(self, true, &behind, err);
	close_cpus(self);
	return TC_MIN(verdict, 0);
}

static int finish(struct tc_destination *base, const struct tc_ending *ending,
		  struct tc_recording_result *summary, struct tc_error *err)
{
	struct live_destination *self = (struct live_destination *)base;

	*summary = (struct tc_recording_result){ 0 };
	for (size_t i = 0; i < ending->cpu_count; i++) {
		summary->events += ending->cpus[i].events_read;
		summary->lost += ending->cpus[i].events_lost;
	}
	return self->reader.end ? self->reader.end(self->reader.context, ending, err) : 0;
}

static void free_destination(struct tc_destination *base)
{
	struct live_destination *self = (struct live_destination *)base;

	close_cpus(self);
	tc_close(&base->watch_fd);
	tc_live_free(self->live);
	free(self->cpus.items);
	free(self->page);
	free(self);
}

struct tc_destination *tc_live_destination(const struct tc_live_reader *reader,
					   const struct tc_log *log, struct tc_error *err)
{
	static const struct tc_destination_ops ops = {
		.begin = begin,
		.attend = attend,
		.drain = drain,
		.finish = finish,
		.free = free_destination,
		.take_page = take_page,
	};
	TC_AUTO_CLOSE int timer = tc_timer_open(err);
	struct live_destination *self = timer < 0 ? NULL : tc_allocate(sizeof(*self), err);

	if (!self)
		return NULL;
	self->base = (struct tc_destination){
		.ops = &ops,
		.watch_fd = tc_take_fd(&timer),
		.stop_fd = -1,
	};
	self->reader = *reader;
	self->log = log;
	if (!reader->interval_us)
		self->reader.interval_us = DEFAULT_INTERVAL_US;
	return &self->base;
}
