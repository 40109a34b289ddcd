#include "recorder/process.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "base/io.h"
#include "recorder/pump.h"

#define DEFAULT_SLEEP_US 1000
/* The kernel wakes a reader only at a watermark; full pages below it leave this often. */
#define LONGEST_WAIT_US 1000000
#define LONGEST_BACKOFF_US 16000
/* The page being read, the one being written, and any begun meanwhile. */
#define PARTIAL_PAGES_WHILE_TRACING 4
#define ORPHAN_LIFETIME_SECONDS 60

enum {
	WATCH_STOP,
	WATCH_WAKE,
	WATCH_PAGES,
	WATCH_COUNT
};

struct recorder {
	const struct tc_recorder_job *job;
	struct tc_error *err;
	struct tc_sink sink;
	struct tc_pump pump;
	struct pollfd watch[WATCH_COUNT];
	uint64_t backoff_us;
	uint64_t flushed_at;
};

static void start_countdown(TC_UNUSED int number)
{
	alarm(ORPHAN_LIFETIME_SECONDS);
}

/* A recorder stuck on a sink cannot see its parent die. The second SIGALRM ends it. */
static void limit_life_as_orphan(void)
{
	const struct sigaction once = {
		.sa_handler = start_countdown,
		.sa_flags = (int)(SA_RESETHAND | SA_RESTART),
	};

	sigaction(SIGALRM, &once, NULL);
	prctl(PR_SET_PDEATHSIG, SIGALRM);
}

/* Only the parent decides when to stop: what is aimed at the terminal's job must miss us. */
static int detach_from_signals(struct recorder *self)
{
	sigset_t set;

	setpgid(0, 0);
	limit_life_as_orphan();
	sigfillset(&set);
	sigdelset(&set, SIGALRM);
	sigprocmask(SIG_SETMASK, &set, NULL);
	sigemptyset(&set);
	sigaddset(&set, TC_RECORDER_WAKE_SIGNAL);
	self->watch[WATCH_WAKE].fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	if (self->watch[WATCH_WAKE].fd < 0)
		return tc_fail_errno(self->err, "cannot watch for signals");
	return 0;
}

static int set_priority(int priority, struct tc_error *err)
{
	const struct sched_param parameters = { .sched_priority = priority };

	if (priority && sched_setscheduler(0, SCHED_FIFO, &parameters))
		return tc_fail_errno(err, "cannot take real-time priority %d", priority);
	return 0;
}

static void acknowledge(const struct tc_recorder_job *job, uint32_t request)
{
	job->slot->done = request;
	eventfd_write(job->news_fd, 1);
}

static int set_up(struct recorder *self)
{
	const struct tc_recorder_job *job = self->job;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/per_cpu/cpu%u/%s", job->source->directory, job->cpu,
		 job->options->snapshot ? "snapshot_raw" : "trace_pipe_raw");
	if (detach_from_signals(self) || set_priority(job->options->priority, self->err) ||
	    job->sinks->open(job->sinks->context, job->source_index, job->cpu, job->stop_fd,
			     &self->sink, self->err) ||
	    tc_pump_open(&self->pump, path, &job->source->layout, !job->options->no_splice,
			 &self->sink, &job->slot->bytes, self->err))
		return -1;
	self->watch[WATCH_STOP].fd = job->stop_fd;
	self->watch[WATCH_PAGES].fd = self->pump.source;
	for (size_t i = 0; i < WATCH_COUNT; i++)
		self->watch[i].events = POLLIN;
	acknowledge(job, job->slot->wanted);
	return 0;
}

/* Twice the buffer: all that it held, and what came while that was moved. */
static int flush(struct recorder *self, uint64_t partial_pages)
{
	const struct tc_recorder_source *source = self->job->source;

	return tc_pump_flush(&self->pump, 2 * source->bytes_per_cpu + 16 * TC_MIB, partial_pages,
			     self->err);
}

static int flush_on_request(struct recorder *self)
{
	const struct tc_recorder_job *job = self->job;
	struct signalfd_siginfo info;
	uint32_t request;

	if (read(self->watch[WATCH_WAKE].fd, &info, sizeof(info)) < 0)
		return 0;
	request = job->slot->wanted;
	if (request == job->slot->done)
		return 0;
	if (flush(self, PARTIAL_PAGES_WHILE_TRACING))
		return -1;
	acknowledge(job, request);
	return 0;
}

static int flush_if_due(struct recorder *self)
{
	const uint64_t period = self->job->options->flush_ms * TC_NS_PER_MS;
	const uint64_t now = period ? tc_monotonic_ns() : 0;

	if (!period || now - self->flushed_at < period)
		return 0;
	self->flushed_at = now;
	return flush(self, PARTIAL_PAGES_WHILE_TRACING);
}

static void wait_for(struct recorder *self, bool pages, uint64_t microseconds)
{
	const struct timespec limit = {
		.tv_sec = (time_t)(microseconds / 1000000),
		.tv_nsec = (long)(microseconds % 1000000 * TC_NS_PER_US),
	};

	for (size_t i = 0; i < WATCH_COUNT; i++)
		self->watch[i].revents = 0;
	ppoll(self->watch, pages ? WATCH_COUNT : WATCH_PAGES, &limit, NULL);
}

static void wait_after(struct recorder *self, enum tc_pump_result result)
{
	const struct tc_recorder_options *options = self->job->options;
	/* Some kernels call a buffer readable when it has no full page. */
	const bool woken_in_vain = result == TC_PUMP_EMPTY && self->watch[WATCH_PAGES].revents;
	uint64_t pause_us = options->sleep_us;

	if (result == TC_PUMP_MORE) {
		wait_for(self, false, 0);
		return;
	}
	self->backoff_us =
		woken_in_vain ? TC_MIN(2 * self->backoff_us + 250, LONGEST_BACKOFF_US) : 0;
	/* Without a pause, reading would spend a whole page on each few events. */
	if (!pause_us && (options->poll || self->pump.pipe[0] < 0))
		pause_us = DEFAULT_SLEEP_US;
	if (pause_us || self->backoff_us)
		wait_for(self, false, pause_us ? pause_us : self->backoff_us);
	if (!options->poll)
		wait_for(self, true,
			 options->flush_ms ? options->flush_ms * UINT64_C(1000) : LONGEST_WAIT_US);
}

static int record_until_stopped(struct recorder *self)
{
	while (!self->watch[WATCH_STOP].revents) {
		const enum tc_pump_result result = tc_pump_move(&self->pump, self->err);

		if (result == TC_PUMP_FAILED || flush_if_due(self))
			return -1;
		wait_after(self, result);
		if (self->watch[WATCH_WAKE].revents && flush_on_request(self))
			return -1;
	}
	return 0;
}

/* What the dead parent would have done first. Its journal holds the old value. */
static void switch_tracing_off(const struct tc_recorder_source *source)
{
	TC_AUTO_CLOSE int fd = -1;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/tracing_on", source->directory);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd >= 0)
		tc_write_all(fd, "0", 1);
}

int tc_recorder_run(const struct tc_recorder_job *job)
{
	struct recorder self = { .job = job, .err = &job->slot->error };
	int result = set_up(&self);

	if (result)
		return result;
	if (!job->options->already_over) {
		result = record_until_stopped(&self);
		if (self.watch[WATCH_STOP].revents == POLLHUP)
			switch_tracing_off(job->source);
	}
	if (!result)
		result = flush(&self,
			       PARTIAL_PAGES_WHILE_TRACING +
				       job->source->bytes_per_cpu / job->source->layout.page_size);
	tc_pump_close(&self.pump);
	return result;
}
