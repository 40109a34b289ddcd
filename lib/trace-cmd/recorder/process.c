/*
 * While events come, a recorder wakes when the kernel's buffer reaches its watermark, to splice the
 * full pages, and on a timer, to read the page that is still being filled. While none come it has
 * no timer, and sleeps until the next event or until its CPU comes online.
 */
#include "recorder/process.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <time.h>

#include "base/io.h"
#include "base/privilege.h"
#include "recorder/hotplug.h"
#include "recorder/pump.h"

#define DEFAULT_FLUSH_MS 250
/* The part of that time which is kept for being scheduled and for writing. */
#define LEAST_FLUSH_MARGIN_MS 50
#define DEFAULT_SLEEP_NS TC_NS_PER_MS
#define FIRST_BACKOFF_NS (250 * TC_NS_PER_US)
#define LONGEST_BACKOFF_NS (16 * TC_NS_PER_MS)
/* A snapshot trigger swaps the buffer, and leaves a reader waiting on the one that is not used. */
#define LONGEST_SLEEP_SECONDS 15
/* What an earlier read left of a page, and the page being written. */
#define PARTIAL_PAGES_WHILE_TRACING 2
#define ORPHAN_LIFETIME_SECONDS 60
#define FOREVER UINT64_MAX

enum {
	WATCH_STOP,
	WATCH_PAGES,
	WATCH_COUNT
};

struct recorder {
	const struct tc_recorder_job *job;
	struct tc_error *err;
	struct tc_sink sink;
	struct tc_pump pump;
	struct pollfd watch[WATCH_COUNT];
	sigset_t wakeable; /* the signal mask while waiting */
	timer_t sleep_limit;
	int hotplug_fd;

	uint64_t period_ns, flush_at;
	uint64_t taken_at_flush; /* the pump's count after the latest flush */
	bool quiet;		 /* no event came between the latest two flushes */
	uint64_t backoff_ns;
};

/* For the signal handler. It is set only in a recorder's own process. */
static volatile sig_atomic_t blocking_source = -1;

/* A read that has not begun yet cannot be interrupted, but it can be kept from waiting. */
static void end_sleep(TC_UNUSED int number)
{
	const int saved = errno;

	fcntl(blocking_source, F_SETFL, O_NONBLOCK);
	errno = saved;
}

static void start_countdown(TC_UNUSED int number)
{
	alarm(ORPHAN_LIFETIME_SECONDS);
	raise(TC_RECORDER_WAKE_SIGNAL);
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
	const struct sigaction wake = { .sa_handler = end_sleep };
	struct sigevent expiry = { .sigev_notify = SIGEV_SIGNAL,
				   .sigev_signo = TC_RECORDER_WAKE_SIGNAL };

	setpgid(0, 0);
	sigfillset(&self->wakeable);
	sigdelset(&self->wakeable, SIGALRM);
	sigprocmask(SIG_SETMASK, &self->wakeable, NULL);
	sigdelset(&self->wakeable, TC_RECORDER_WAKE_SIGNAL);
	sigaction(TC_RECORDER_WAKE_SIGNAL, &wake, NULL);
	limit_life_as_orphan();
	if (timer_create(CLOCK_MONOTONIC, &expiry, &self->sleep_limit))
		return tc_fail_errno(self->err, "cannot create a timer");
	return 0;
}

static int set_priority(int priority, struct tc_error *err)
{
	const struct sched_param parameters = { .sched_priority = priority };

	if (priority && sched_setscheduler(0, SCHED_FIFO, &parameters))
		return tc_fail_errno(err, "cannot take real-time priority %d", priority);
	return 0;
}

static void acknowledge(struct recorder *self, uint32_t request)
{
	struct tc_recorder_slot *slot = self->job->slot;

	slot->flushed_bytes = self->pump.sealed = slot->counts.bytes;
	slot->done = request;
	eventfd_write(self->job->news_fd, 1);
}

/* Returns 1 if there is no such CPU: the numbers of the possible ones may have holes. */
static int open_source(struct recorder *self)
{
	const struct tc_recorder_job *job = self->job;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/per_cpu/cpu%u", job->source->directory, job->cpu);
	if (access(path, F_OK) && errno == ENOENT)
		return 1;
	snprintf(path, sizeof(path), "%s/per_cpu/cpu%u/%s", job->source->directory, job->cpu,
		 job->options->snapshot ? "snapshot_raw" : "trace_pipe_raw");
	self->pump =
		(struct tc_pump){ &self->sink,		job->source->layout, job->pipe_size,
				  &job->slot->counts,	job->own_calls,	     job->options->sifter,
				  job->options->trimmer };
	return tc_pump_open(&self->pump, path, !job->options->no_splice, self->err);
}

/* Returns as open_source does. */
static int set_up(struct recorder *self)
{
	const struct tc_recorder_job *job = self->job;
	const uint32_t limit_ms =
		job->options->flush_ms ? job->options->flush_ms : DEFAULT_FLUSH_MS;
	const uint32_t margin_ms =
		TC_MIN(TC_MAX(LEAST_FLUSH_MARGIN_MS, limit_ms / 10), limit_ms / 2);
	int result;

	if (detach_from_signals(self) || set_priority(job->options->priority, self->err) ||
	    job->sinks->open(job->sinks->context, job->source_index, job->cpu, job->stop_fd,
			     &self->sink, self->err))
		return -1;
	result = open_source(self);
	if (result)
		return result;
	/* A setuid copy has changed its ids to open that, which cancels the signal. */
	prctl(PR_SET_PDEATHSIG, SIGALRM);
	blocking_source = self->pump.source;
	self->period_ns = (limit_ms - margin_ms) * TC_NS_PER_MS;
	self->watch[WATCH_STOP] = (struct pollfd){ job->stop_fd, POLLIN };
	acknowledge(self, job->slot->wanted);
	return 0;
}

/* Twice the buffer: all that it held, and what came while that was moved. */
static int flush(struct recorder *self, uint64_t partial_pages)
{
	const struct tc_recorder_source *source = self->job->source;

	return tc_pump_flush(&self->pump, 2 * source->bytes_per_cpu + 16 * TC_MIB, partial_pages,
			     self->err);
}

/* All recorders flush at the same moments, so that a sleeping CPU is woken only once for them. */
static void schedule_flush(struct recorder *self, uint64_t now)
{
	self->flush_at = now - now % self->period_ns + self->period_ns;
}

static int flush_if_due(struct recorder *self)
{
	const struct tc_recorder_slot *slot = self->job->slot;
	const uint32_t request = slot->wanted;
	const uint64_t now = tc_monotonic_ns();

	if (request == slot->done && now < self->flush_at)
		return 0;
	if (flush(self, PARTIAL_PAGES_WHILE_TRACING))
		return -1;
	if (request != slot->done)
		acknowledge(self, request);
	self->quiet = self->pump.taken == self->taken_at_flush;
	self->taken_at_flush = self->pump.taken;
	schedule_flush(self, now);
	return 0;
}

/* Waits for a stop, a request or FD, which may be -1. */
static void wait_for(struct recorder *self, int fd, uint64_t nanoseconds)
{
	const struct timespec limit = { (time_t)(nanoseconds / TC_NS_PER_SECOND),
					(long)(nanoseconds % TC_NS_PER_SECOND) };

	self->watch[WATCH_PAGES] = (struct pollfd){ fd, POLLIN };
	ppoll(self->watch, WATCH_COUNT, nanoseconds == FOREVER ? NULL : &limit, &self->wakeable);
}

static bool is_called(const struct recorder *self)
{
	return self->watch[WATCH_STOP].revents || self->job->slot->wanted != self->job->slot->done;
}

/* The kernel's poll waits for the watermark. Only a read waits for a single event. */
static int sleep_until_event(struct recorder *self)
{
	const struct itimerspec limit = { .it_value.tv_sec = LONGEST_SLEEP_SECONDS };
	enum tc_pump_result result = TC_PUMP_EMPTY;
	sigset_t before;

	self->quiet = false;
	timer_settime(self->sleep_limit, 0, &limit, NULL);
	fcntl(self->pump.source, F_SETFL, 0);
	sigprocmask(SIG_SETMASK, &self->wakeable, &before);
	poll(&self->watch[WATCH_STOP], 1, 0);
	if (!is_called(self))
		result = tc_pump_read(&self->pump, self->err);
	sigprocmask(SIG_SETMASK, &before, NULL);
	fcntl(self->pump.source, F_SETFL, O_NONBLOCK);
	return result == TC_PUMP_FAILED ? -1 : 0;
}

static void sleep_until_online(struct recorder *self)
{
	const bool was_listening = self->hotplug_fd >= 0;

	if (!was_listening)
		self->hotplug_fd = tc_hotplug_open();
	/* Having only now begun to listen, look once more first. */
	if (was_listening || self->hotplug_fd < 0)
		wait_for(self, self->hotplug_fd, was_listening ? FOREVER : self->period_ns);
	tc_hotplug_clear(self->hotplug_fd);
	self->flush_at = 0;
}

static void wait_for_pages(struct recorder *self, bool moved_any)
{
	const struct tc_recorder_options *options = self->job->options;
	uint64_t pause_ns = options->sleep_us * TC_NS_PER_US, now;

	/*
	 * Older kernels call a buffer readable when it has no full page, and splice nothing after a
	 * page that was partly read.
	 */
	if (moved_any || !self->watch[WATCH_PAGES].revents)
		self->backoff_ns = 0;
	else
		self->backoff_ns =
			TC_MIN(2 * self->backoff_ns + FIRST_BACKOFF_NS, LONGEST_BACKOFF_NS);
	if (self->backoff_ns > FIRST_BACKOFF_NS)
		self->flush_at = 0;
	/* Without a pause, reading would spend a whole page on each few events. */
	if (!pause_ns && (options->poll || self->pump.pipe[0] < 0))
		pause_ns = DEFAULT_SLEEP_NS;
	if (pause_ns || self->backoff_ns)
		wait_for(self, -1, pause_ns ? pause_ns : self->backoff_ns);
	now = tc_monotonic_ns();
	if (!options->poll && !is_called(self))
		wait_for(self, self->pump.source, self->flush_at > now ? self->flush_at - now : 0);
}

static int record_until_stopped(struct recorder *self)
{
	while (!self->watch[WATCH_STOP].revents) {
		const enum tc_pump_result result = tc_pump_move(&self->pump, self->err);

		if (result == TC_PUMP_FAILED || flush_if_due(self))
			return -1;
		if (result == TC_PUMP_MORE)
			wait_for(self, -1, 0);
		else if (self->pump.no_buffer)
			sleep_until_online(self);
		else if (!self->quiet || self->job->options->poll)
			wait_for_pages(self, result != TC_PUMP_EMPTY);
		else if (sleep_until_event(self))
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
	fd = tc_privileged_open(path, O_WRONLY);
	if (fd >= 0)
		tc_write_all(fd, "0", 1);
}

/* A latency tracer's text is read at the end by the parent or, if that has died, here. */
static int stand_by_for_text(struct recorder *self)
{
	const struct tc_recorder_job *job = self->job;

	if (detach_from_signals(self))
		return -1;
	self->watch[WATCH_STOP] = (struct pollfd){ job->stop_fd, POLLIN };
	while (!self->watch[WATCH_STOP].revents) {
		acknowledge(self, job->slot->wanted);
		wait_for(self, -1, FOREVER);
	}
	if (self->watch[WATCH_STOP].revents != POLLHUP)
		return 0;
	switch_tracing_off(job->source);
	return job->sinks->save_text(job->sinks->context, job->source_index, self->err);
}

int tc_recorder_run(const struct tc_recorder_job *job)
{
	struct recorder self = { .job = job, .err = &job->slot->error, .hotplug_fd = -1 };
	const struct tc_recorder_source *source = job->source;
	int result;

	if (!source->cpus)
		return stand_by_for_text(&self);
	result = set_up(&self);
	if (result)
		return TC_MIN(result, 0);
	if (!job->options->already_over) {
		result = record_until_stopped(&self);
		if (self.watch[WATCH_STOP].revents == POLLHUP)
			switch_tracing_off(source);
	}
	if (!result)
		result = flush(&self, PARTIAL_PAGES_WHILE_TRACING +
					      source->bytes_per_cpu / source->layout.page_size);
	tc_pump_close(&self.pump);
	return result;
}
