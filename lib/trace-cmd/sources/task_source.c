#include "sources/task_source.h"

#include "base/io.h"
#include "base/timer.h"
#include "proc/proc.h"
#include "sources/task_events.h"
#include "transport/link.h"

/* While tasks fork, the events are read so often. Otherwise nothing wakes us. */
#define READ_INTERVAL_US 250000
#define NEVER_US (UINT64_C(1) << 50)
/* The log is saved for a crash once a second at most, and with 1% of one CPU at most. */
#define SAVE_INTERVAL_NS TC_NS_PER_SECOND
#define REST_PER_SAVE 100
/* At least so many bytes of the newest changes are kept, and at most twice as many. */
#define KEPT_CHANGES (16 * TC_MIB)

struct task_source {
	struct tc_source base;
	struct tc_task_events events;
	bool enabled;

	/* The log is the tasks that were alive at some moment, and the changes since. */
	struct tc_buf alive, changes;
	/* The same for a later moment, where the log starts once its older part is dropped. */
	struct tc_buf next_alive;
	size_t next_changes; /* where they start in `changes` */

	int pipe, timer; /* the pipe is only polled */
	bool watches_pipe, unsaved;
	uint64_t read_after, save_after;
};

static struct task_source *self_of(struct tc_source *base)
{
	return (struct task_source *)base;
}

/* Names are worth much, but not the recording. */
static int give_up(struct task_source *self, const struct tc_error *cause)
{
	tc_warn(self->base.session->log, "tasks may get wrong names, or none: %s", cause->message);
	self->enabled = false;
	tc_metadata_remove_options(self->base.session->meta, TC_OPTION_TASK_LOG);
	tc_close(&self->pipe);
	tc_close(&self->timer);
	return 0;
}

static int list_alive(const struct task_source *self, uint64_t time, struct tc_buf *records,
		      struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids processes = { 0 }, threads = { 0 };
	struct tc_error in_namespace;

	if (tc_tracefs_check_pids(self->events.fs, &in_namespace))
		return 0;
	if (tc_proc_list(&processes, err, "."))
		return -1;
	for (size_t i = 0; i < processes.count; i++) {
		threads.count = 0;
		if (tc_proc_threads_of(processes.items[i], &threads, err))
			return -1;
		for (size_t k = 0; k < threads.count; k++) {
			struct tc_task_record record = { time, threads.items[k], processes.items[i],
							 TC_TASK_RECORD_ALIVE };
			struct tc_proc_task task;

			if (!tc_proc_task(record.pid, &task))
				continue;
			record.bits = task.bits;
			memcpy(record.name, task.name, sizeof(record.name));
			tc_task_record_encode(&record, TC_HOST_BIG_ENDIAN, records);
		}
	}
	return tc_buf_check(records, err);
}

static int mark_next_start(struct task_source *self, uint64_t time, struct tc_error *err)
{
	self->next_alive.size = 0;
	self->next_changes = self->changes.size;
	return list_alive(self, time, &self->next_alive, err);
}

static void drop_older_part(struct task_source *self)
{
	struct tc_buf *changes = &self->changes;

	tc_buf_free(&self->alive);
	self->alive = self->next_alive;
	self->next_alive = (struct tc_buf){ 0 };
	changes->size -= self->next_changes;
	if (changes->size)
		memmove(changes->data, changes->data + self->next_changes, changes->size);
	self->next_changes = 0;
}

static int read_changes(struct task_source *self, struct tc_error *err)
{
	const struct tc_task_record gap = { self->events.newest, .kind = TC_TASK_RECORD_GAP };
	const int lost = tc_task_events_read(&self->events, &self->changes, err);

	if (lost > 0)
		tc_task_record_encode(&gap, TC_HOST_BIG_ENDIAN, &self->changes);
	if (lost < 0 || (lost && list_alive(self, self->events.newest, &self->changes, err)))
		return -1;
	if (self->changes.size - self->next_changes < KEPT_CHANGES)
		return tc_buf_check(&self->changes, err);
	if (self->next_changes)
		drop_older_part(self);
	return mark_next_start(self, self->events.newest, err);
}

static int store(struct task_source *self, struct tc_error *err)
{
	const struct tc_sources *session = self->base.session;
	TC_AUTO_BUF struct tc_buf log = { 0 };

	tc_buf_add_string(&log, tc_sources_kernel_buffer(session)->clock);
	tc_buf_add(&log, self->alive.data, self->alive.size);
	tc_buf_add(&log, self->changes.data, self->changes.size);
	if (tc_buf_check(&log, err))
		return -1;
	/* A live reader takes each part once. */
	if (tc_sources_are_live(session))
		self->alive.size = self->changes.size = self->next_changes = 0;
	tc_metadata_remove_options(session->meta, TC_OPTION_TASK_LOG);
	return tc_metadata_add_option(session->meta, TC_OPTION_TASK_LOG, log.data, log.size, err);
}

/* A destination that fails here will also fail where that matters, and say so then. */
static int save(struct task_source *self, struct tc_error *err)
{
	/* Time that a slow disk takes is no reason to save less often. */
	const uint64_t used = tc_thread_cpu_ns();
	struct tc_error ignored;

	if (store(self, err))
		return -1;
	tc_sources_save_options(self->base.session, &ignored);
	self->unsaved = false;
	self->save_after = tc_monotonic_ns() +
			   TC_MAX(REST_PER_SAVE * (tc_thread_cpu_ns() - used), SAVE_INTERVAL_NS);
	return 0;
}

/* Now, since a new instance starts with the top buffer's options, which the plan may change. */
static int prepare(struct tc_source *base, struct tc_error *err)
{
	struct task_source *self = self_of(base);
	const struct tc_sources *session = base->session;

	if (session->fs->stand_in || !tc_setup_buffer_count(session->setup))
		return 0;
	self->enabled = true;
	return tc_task_events_create(&self->events, tc_setup_journal(session->setup), err)
		       ? give_up(self, err)
		       : 0;
}

/* The events are on before /proc is read, or what changed in between would go unseen. */
static int describe(struct tc_source *base, struct tc_error *err)
{
	struct task_source *self = self_of(base);
	const struct tc_sources *session = base->session;

	if (self->enabled &&
	    (tc_task_events_enable(&self->events, tc_setup_buffer(session->setup, 0)->clock,
				   session->meta, err) ||
	     list_alive(self, 0, &self->alive, err) || store(self, err)))
		return give_up(self, err);
	return 0;
}

static int start(struct tc_source *base, struct tc_error *err)
{
	struct task_source *self = self_of(base);

	if (!self->enabled)
		return 0;
	self->save_after = tc_monotonic_ns() + SAVE_INTERVAL_NS;
	self->pipe = tc_tracefs_open_file(self->events.fs, self->events.instance, "trace_pipe",
					  O_RDONLY | O_NONBLOCK, err);
	if (self->pipe < 0 || (self->timer = tc_timer_open(err)) < 0)
		return give_up(self, err);
	tc_timer_set(self->timer, READ_INTERVAL_US);
	return tc_sources_are_live(base->session)
		       ? 0
		       : tc_sources_watch(base->session, self->timer, err);
}

/* The pipe is watched only while it is empty, or every fork would wake us. */
static int wait_for_more(struct task_source *self, bool busy, uint64_t now, struct tc_error *err)
{
	const bool watched = self->watches_pipe;
	const uint64_t until_save_us = (self->save_after - TC_MIN(now, self->save_after)) / 1000;

	self->read_after = busy ? now + READ_INTERVAL_US * 1000 : 0;
	tc_timer_set(self->timer, busy		  ? READ_INTERVAL_US
				  : self->unsaved ? until_save_us
						  : NEVER_US);
	self->watches_pipe = !busy;
	if (busy && watched)
		tc_sources_unwatch(self->base.session, self->pipe);
	return busy || watched ? 0 : tc_sources_watch(self->base.session, self->pipe, err);
}

static int attend(struct tc_source *base, struct tc_error *err)
{
	struct task_source *self = self_of(base);
	const bool live = tc_sources_are_live(base->session);
	const uint64_t now = tc_monotonic_ns();
	bool busy;

	if (self->pipe < 0 || now < self->read_after)
		return 0;
	busy = tc_is_readable(self->pipe, 0);
	self->unsaved |= busy;
	if ((busy && read_changes(self, err)) ||
	    (self->unsaved && (live || now >= self->save_after) && save(self, err)))
		return give_up(self, err);
	return live ? 0 : wait_for_more(self, busy, now, err);
}

static int flush(struct tc_source *base, struct tc_error *err)
{
	struct task_source *self = self_of(base);
	const bool live = tc_sources_are_live(base->session);

	if (self->enabled && (read_changes(self, err) || (live ? save : store)(self, err)))
		return give_up(self, err);
	return 0;
}

static int before_rotation(struct tc_source *base, struct tc_error *err)
{
	struct task_source *self = self_of(base);

	if (self->enabled && (read_changes(self, err) || mark_next_start(self, 0, err)))
		return give_up(self, err);
	return 0;
}

static int after_rotation(struct tc_source *base, struct tc_error *err)
{
	struct task_source *self = self_of(base);

	drop_older_part(self);
	return self->enabled && save(self, err) ? give_up(self, err) : 0;
}

/* The journal removes the instance, unless the user has asked to keep the settings. */
static int close_instance(struct tc_source *base, struct tc_error *err)
{
	struct task_source *self = self_of(base);

	tc_close(&self->pipe);
	tc_close(&self->timer);
	if (!self->events.fs || !base->session->plan->keep)
		return 0;
	return tc_tracefs_remove_instance(self->events.fs, self->events.instance, err);
}

static void free_source(struct tc_source *base)
{
	struct task_source *self = self_of(base);

	tc_task_events_free(&self->events);
	tc_buf_free(&self->alive);
	tc_buf_free(&self->changes);
	tc_buf_free(&self->next_alive);
	free(self);
}

struct tc_source *tc_task_source_new(struct tc_error *err)
{
	static const struct tc_source_ops ops = {
		.on = {
			[TC_SOURCE_PREPARE] = prepare,
			[TC_SOURCE_DESCRIBE] = describe,
			[TC_SOURCE_START] = start,
			[TC_SOURCE_ATTEND] = attend,
			[TC_SOURCE_ROTATING] = before_rotation,
			[TC_SOURCE_FLUSH] = flush,
			[TC_SOURCE_ROTATED] = after_rotation,
			[TC_SOURCE_STOP] = flush,
			[TC_SOURCE_CLOSE] = close_instance,
		},
		.free = free_source,
	};
	struct task_source *self = tc_allocate(sizeof(*self), err);

	if (!self)
		return NULL;
	*self = (struct task_source){ .base.ops = &ops, .pipe = -1, .timer = -1 };
	return &self->base;
}
