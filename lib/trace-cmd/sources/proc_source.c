#include "sources/proc_source.h"

#include "base/io.h"
#include "base/timer.h"
#include "sources/fault_source.h"
#include "sources/fd_rescan.h"
#include "sources/synthetic_buffer.h"

#define TICK_US 50000
#define SEARCH_INTERVAL_NS (250 * TC_NS_PER_MS)

struct proc_source {
	struct tc_source base;
	struct tc_proc_source_options options;
	struct tc_synthetic_buffer buffer;
	struct tc_fd_rescan rescan;
	int timer;
	uint64_t show_from; /* not 0: the end of the delay, which is still to be noted */
	uint64_t next_search;
	uint64_t rotating_since; /* or 0 */
};

static struct proc_source *self_of(struct tc_source *base)
{
	return (struct proc_source *)base;
}

static int describe(struct tc_source *base, struct tc_error *err)
{
	struct proc_source *self = self_of(base);

	if (tc_synthetic_buffer_open(&self->buffer, base->session, TC_NOTES_BUFFER, err))
		return -1;
	self->rescan =
		(struct tc_fd_rescan){ base->session->fs, *tc_sources_kernel_buffer(base->session),
				       self->options.targets, self->buffer.notes };
	return 0;
}

static const char *instance_of(const struct proc_source *self)
{
	return tc_sources_kernel_buffer(self->base.session)->name;
}

/* Adds every thread of these processes to one of the instance's lists of tasks. */
static int list_in_kernel(const struct proc_source *self, const char *file,
			  const struct tc_pids *pids, struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids threads = { 0 };
	TC_AUTO_BUF struct tc_buf list = { 0 };

	for (size_t i = 0; i < pids->count; i++)
		if (tc_proc_list(&threads, err, "%d/task", pids->items[i]))
			return -1;
	for (size_t i = 0; i < threads.count; i++)
		tc_buf_printf(&list, "%d ", threads.items[i]);
	if (!list.size || list.failed)
		return tc_buf_check(&list, err);
	return tc_tracefs_append(self->base.session->fs, instance_of(self), file,
				 tc_buf_text(&list), err);
}

/* Notes the threads of these processes, without their descriptors. TIME 0 is now. */
static int note_threads(const struct proc_source *self, const struct tc_pids *pids, uint64_t time,
			struct tc_error *err)
{
	const struct tc_proc_snapshot snapshot = { self->buffer.notes, self->options.targets,
						   TC_ROLE_SHOWN, .time = time };

	for (size_t i = 0; i < pids->count; i++)
		if (pids->items[i] != getpid() &&
		    tc_proc_snapshot_process(&snapshot, pids->items[i], err))
			return -1;
	return 0;
}

static int note_process(const struct proc_source *self, pid_t pid, struct tc_error *err)
{
	const struct tc_proc_snapshot snapshot = {
		self->buffer.notes,
		self->options.targets,
		pid == self->base.session->command ? TC_ROLE_LAUNCHING : TC_ROLE_SHOWN,
		self->options.with_paths,
	};

	if (self->options.faults)
		tc_fault_source_follow(self->options.faults, pid);
	return tc_proc_snapshot_process(&snapshot, pid, err);
}

static int take_up_targets(struct proc_source *self, struct tc_error *err)
{
	struct tc_targets *targets = self->options.targets;
	TC_AUTO_PIDS struct tc_pids found = { 0 };

	self->next_search = tc_monotonic_ns() + SEARCH_INTERVAL_NS;
	if (tc_targets_are_command(targets))
		return note_process(self, self->base.session->command, err);
	/* One that joins a running trace needs its name and its ABI before its first call. */
	if (tc_targets_find_new(targets, &found, err) ||
	    (tc_targets_change(targets) && note_threads(self, &found, 0, err)))
		return -1;
	/* The second pass finds the threads that were made while the first was under way. */
	for (int pass = 0; pass < 2 && !targets->everyone; pass++)
		if (list_in_kernel(self, "set_event_pid", &found, err))
			return -1;
	for (size_t i = 0; i < found.count; i++)
		if (note_process(self, found.items[i], err))
			return -1;
	return 0;
}

static void note_survey(const struct proc_source *self, uint64_t time, bool done)
{
	const struct tc_targets *targets = self->options.targets;
	const struct tc_note note = {
		TC_NOTE_SURVEY,
		0,
		time,
		getpid(),
		{ { done },
		  { targets->everyone || !targets->no_inherit },
		  { !!self->rotating_since } },
	};

	tc_notes_add(self->buffer.notes, &note);
}

static void note_selection(const struct proc_source *self, uint64_t time)
{
	const struct tc_strings *lists[] = { self->options.call_lists, self->options.cpu_lists };

	for (size_t field = 0; field < TC_COUNT(lists); field++) {
		for (size_t i = 0; i < lists[field]->count; i++) {
			struct tc_note note = { TC_NOTE_SELECTION, 0, time, getpid() };

			note.values[field].text = lists[field]->items[i];
			tc_notes_add(self->buffer.notes, &note);
		}
	}
}

/* An empty list would pass every task, so it starts with our own id, which is left out anyway. */
static int narrow_to_changing_targets(const struct proc_source *self, struct tc_error *err)
{
	const struct tc_pids ourselves = { &(pid_t){ getpid() }, 1 };

	if (tc_tracefs_set(self->base.session->fs, instance_of(self), "options/event-fork",
			   self->options.targets->no_inherit ? "0" : "1", err))
		return -1;
	return list_in_kernel(self, "set_event_pid", &ourselves, err);
}

/* The kernel still passes a switch from one of these to another task, so the view is told too. */
static int leave_out(const struct proc_source *self, struct tc_error *err)
{
	const struct tc_pids *left_out = &self->options.targets->left_out;
	const char *const file = "set_event_notrace_pid";

	if (note_threads(self, left_out, 0, err))
		return -1;
	return tc_tracefs_has(self->base.session->fs, instance_of(self), file)
		       ? list_in_kernel(self, file, left_out, err)
		       : 0;
}

static int start(struct tc_source *base, struct tc_error *err)
{
	struct proc_source *self = self_of(base);
	const struct tc_targets *targets = self->options.targets;

	note_selection(self, tc_monotonic_ns());
	note_survey(self, tc_monotonic_ns(), false);
	if (tc_targets_change(targets) && narrow_to_changing_targets(self, err))
		return -1;
	return tc_targets_are_command(targets) ? 0 : leave_out(self, err);
}

/* Tracing is on before /proc is read, or what changed in between would go unseen. */
static int started(struct tc_source *base, struct tc_error *err)
{
	struct proc_source *self = self_of(base);

	if (take_up_targets(self, err) || (self->timer = tc_timer_open(err)) < 0)
		return -1;
	if (self->options.delay_ns)
		self->show_from = tc_monotonic_ns() + self->options.delay_ns;
	else
		note_survey(self, tc_monotonic_ns(), true);
	return tc_sources_watch(base->session, self->timer, err);
}

static void end_delay_if_due(struct proc_source *self)
{
	if (self->show_from && self->show_from <= tc_monotonic_ns()) {
		note_survey(self, self->show_from, true);
		self->show_from = 0;
	}
}

static int flush(struct tc_source *base, struct tc_error *err)
{
	end_delay_if_due(self_of(base));
	return tc_notes_flush(self_of(base)->buffer.notes, err);
}

static int attend(struct tc_source *base, struct tc_error *err)
{
	struct proc_source *self = self_of(base);

	if (self->timer < 0)
		return 0;
	tc_timer_set(self->timer, TICK_US);
	/* The next file's first notes are dated back to then, and notes must be in order. */
	if (self->rotating_since)
		return 0;
	end_delay_if_due(self);
	if ((tc_targets_change(self->options.targets) && tc_monotonic_ns() >= self->next_search &&
	     take_up_targets(self, err)) ||
	    (self->options.rescan && tc_fd_rescan_continue(&self->rescan, err)))
		return -1;
	return tc_notes_flush(self->buffer.notes, err);
}

static int before_rotation(struct tc_source *base, TC_UNUSED struct tc_error *err)
{
	end_delay_if_due(self_of(base));
	self_of(base)->rotating_since = tc_monotonic_ns();
	return 0;
}

/* What is to be shown must stand before the file's first call. Descriptors may come later. */
static int after_rotation(struct tc_source *base, struct tc_error *err)
{
	struct proc_source *self = self_of(base);
	const struct tc_targets *targets = self->options.targets;
	const uint64_t time = self->rotating_since;

	note_selection(self, time);
	note_survey(self, time, !self->show_from);
	self->rotating_since = 0;
	if (note_threads(self, &targets->hosts, time, err) ||
	    note_threads(self, &targets->left_out, time, err))
		return -1;
	tc_fd_rescan_restart(&self->rescan);
	return attend(base, err);
}

static void free_source(struct tc_source *base)
{
	struct proc_source *self = self_of(base);

	tc_fd_rescan_free(&self->rescan);
	tc_notes_free(self->buffer.notes);
	tc_close(&self->timer);
	free(self);
}

struct tc_source *tc_proc_source_new(const struct tc_proc_source_options *options,
				     struct tc_error *err)
{
	static const struct tc_source_ops ops = {
		.on = {
			[TC_SOURCE_DESCRIBE] = describe,
			[TC_SOURCE_START] = start,
			[TC_SOURCE_STARTED] = started,
			[TC_SOURCE_ATTEND] = attend,
			[TC_SOURCE_ROTATING] = before_rotation,
			[TC_SOURCE_FLUSH] = flush,
			[TC_SOURCE_ROTATED] = after_rotation,
			[TC_SOURCE_STOP] = flush,
		},
		.free = free_source,
	};
	struct proc_source *self = tc_allocate(sizeof(*self), err);

	if (!self)
		return NULL;
	*self = (struct proc_source){ .base.ops = &ops, .options = *options, .timer = -1 };
	return &self->base;
}
