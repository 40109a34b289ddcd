#include "sources/proc_source.h"

#include "base/io.h"
#include "base/timer.h"
#include "sources/fault_source.h"
#include "sources/fd_rescan.h"
#include "sources/synthetic_buffer.h"
#include "targets/follower.h"

#define TICK_US 50000

struct proc_source {
	struct tc_source base;
	struct tc_proc_source_options options;
	struct tc_synthetic_buffer buffer;
	struct tc_fd_rescan rescan;
	struct tc_follower follower;
	int timer;
	uint64_t show_from;	 /* not 0: the end of the delay, which is still to be noted */
	uint64_t rotating_since; /* or 0 */
};

static struct proc_source *self_of(struct tc_source *base)
{
	return (struct proc_source *)base;
}

static int describe(struct tc_source *base, struct tc_error *err)
{
	struct proc_source *self = self_of(base);
	struct tc_task_list *list = TC_PUSH(&self->follower.lists);

	if (!list)
		return tc_fail_memory(err);
	*list = (struct tc_task_list){ base->session->fs,
				       tc_sources_kernel_buffer(base->session)->name };
	if (tc_synthetic_buffer_open(&self->buffer, base->session, TC_NOTES_BUFFER, err))
		return -1;
	self->rescan =
		(struct tc_fd_rescan){ base->session->fs, *tc_sources_kernel_buffer(base->session),
				       self->options.targets, self->buffer.notes };
	return 0;
}

/* Notes the threads of these processes, without their descriptors. TIME 0 is now. */
static int note_threads(const struct proc_source *self, const struct tc_pids *pids,
			enum tc_task_role role, uint64_t time, struct tc_error *err)
{
	const struct tc_proc_snapshot snapshot = { self->buffer.notes, self->options.targets, role,
						   .time = time };

	for (size_t i = 0; i < pids->count; i++)
		if (pids->items[i] != getpid() &&
		    tc_proc_snapshot_process(&snapshot, pids->items[i], err))
			return -1;
	return 0;
}

static int note_process(const struct proc_source *self, pid_t pid, struct tc_error *err)
{
	/* The roster's notes tell of those that join, and one may have left again by now. */
	const bool joins_roster = self->options.targets->roster && self->timer >= 0;
	const struct tc_proc_snapshot snapshot = {
		self->buffer.notes,
		self->options.targets,
		joins_roster			     ? TC_ROLE_UNCHANGED
		: pid == self->base.session->command ? TC_ROLE_LAUNCHING
						     : TC_ROLE_SHOWN,
		self->options.with_paths,
	};

	if (self->options.faults)
		tc_fault_source_follow(self->options.faults, pid);
	return tc_proc_snapshot_process(&snapshot, pid, err);
}

/* One that joins a running trace needs its name and its ABI before its first call. */
static int note_change(void *context, const struct tc_pids *processes, bool joined,
		       struct tc_error *err)
{
	return note_threads(context, processes, joined ? TC_ROLE_SHOWN : TC_ROLE_WATCHED, 0, err);
}

static int take_up_targets(struct proc_source *self, struct tc_error *err)
{
	struct tc_targets *targets = self->options.targets;
	TC_AUTO_PIDS struct tc_pids found = { 0 }, gone = { 0 };

	if (tc_targets_are_command(targets))
		return note_process(self, self->base.session->command, err);
	if (tc_targets_change(targets)) {
		if (tc_follower_update(&self->follower, &found, err))
			return -1;
	} else if (tc_targets_search(targets, &found, &gone, err) ||
		   (!targets->everyone && tc_follower_admit(&self->follower, &found, err))) {
		return -1;
	}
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

static int follow_changing_targets(struct proc_source *self, struct tc_error *err)
{
	const struct tc_target_watch *watch = &self->follower.watch;
	struct tc_sources *session = self->base.session;

	self->follower.log = session->log;
	if (tc_follower_start(&self->follower, err) ||
	    (watch->processes >= 0 && tc_sources_watch(session, watch->processes, err)))
		return -1;
	return watch->cgroups >= 0 ? tc_sources_watch(session, watch->cgroups, err) : 0;
}

/* The kernel still passes a switch from one of these to another task, so the view is told too. */
static int leave_out(const struct proc_source *self, struct tc_error *err)
{
	const struct tc_pids *left_out = &self->options.targets->left_out;
	TC_AUTO_PIDS struct tc_pids threads = { 0 };

	if (note_threads(self, left_out, TC_ROLE_SHOWN, 0, err) ||
	    tc_proc_threads(left_out, &threads, err))
		return -1;
	return tc_task_list_add(self->follower.lists.items, TC_UNTRACED_TASKS, &threads, err);
}

static int start(struct tc_source *base, struct tc_error *err)
{
	struct proc_source *self = self_of(base);
	const struct tc_targets *targets = self->options.targets;

	note_selection(self, tc_monotonic_ns());
	note_survey(self, tc_monotonic_ns(), false);
	if (tc_targets_change(targets) && follow_changing_targets(self, err))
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
	if ((tc_targets_change(self->options.targets) && take_up_targets(self, err)) ||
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
	if (note_threads(self, &targets->hosts, TC_ROLE_SHOWN, time, err) ||
	    note_threads(self, &targets->left_out, TC_ROLE_SHOWN, time, err))
		return -1;
	tc_fd_rescan_restart(&self->rescan);
	return attend(base, err);
}

static void free_source(struct tc_source *base)
{
	struct proc_source *self = self_of(base);

	tc_follower_free(&self->follower);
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
	self->follower =
		(struct tc_follower){ options->targets, .changed = note_change, .context = self };
	return &self->base;
}
