#include "trace/annotator.h"

#include <sys/epoll.h>

#include "base/io.h"
#include "base/timer.h"
#include "trace/survey.h"

#define TICK_US 50000
#define SEARCH_INTERVAL_NS (250 * TC_NS_PER_MS)
#define DEFAULT_FAULT_RING_KB 2048

enum {
	INSTANCE,
	NOTES,
	FAULTS
};

static int watch(struct annotator *self, int fd, struct tc_error *err)
{
	struct epoll_event wanted = { .events = EPOLLIN };

	if (self->base.watch_fd < 0 || epoll_ctl(self->base.watch_fd, EPOLL_CTL_ADD, fd, &wanted))
		return tc_fail_errno(err, "cannot wait for events");
	return 0;
}

size_t annotator_own_buffers(const struct trace_request *request)
{
	return request->view.faults ? 2 : 1;
}

void annotator_go_live(struct annotator *self, struct tc_live *live)
{
	self->surveyed.live = self->sampled.live = live;
}

static int open_notebook(struct annotator *self, struct notebook *notebook, size_t index,
			 const struct tc_metadata *meta, struct tc_error *err)
{
	self->buffers[index] = self->buffers[INSTANCE];
	self->buffers[index].name = index == NOTES ? TC_NOTES_BUFFER : TC_FAULTS_BUFFER;
	*notebook = (struct notebook){ .destination = self->inner,
				       .index = index,
				       .buffer = &self->buffers[index] };
	return notebook_open(notebook, meta, err);
}

static int begin(struct tc_destination *base, struct tc_metadata *meta,
		 const struct tc_buffer_info *buffers, size_t buffer_count TC_UNUSED,
		 struct tc_error *err)
{
	struct annotator *self = (struct annotator *)base;

	self->buffers[INSTANCE] = buffers[0];
	if (tc_notes_describe(meta, err) || open_notebook(self, &self->surveyed, NOTES, meta, err))
		return -1;
	if (self->request->view.faults && (!tc_metadata_part(meta, TC_PART_KALLSYMS, err) ||
					   open_notebook(self, &self->sampled, FAULTS, meta, err)))
		return -1;
	self->sweep = (struct sweep){ self->fs, &self->buffers[INSTANCE], &self->request->targets,
				      self->surveyed.notes };
	return self->inner->ops->begin(self->inner, meta, self->buffers,
				       1 + annotator_own_buffers(self->request), err);
}

static int open_sink(struct tc_destination *base, size_t buffer, uint32_t cpu, struct tc_sink *sink,
		     struct tc_error *err)
{
	struct tc_destination *inner = ((struct annotator *)base)->inner;

	return inner->ops->open_sink(inner, buffer, cpu, sink, err);
}

/* Adds every thread of these processes to one of the instance's lists of tasks. */
static int list_in_kernel(const struct annotator *self, const char *file, const struct pids *pids,
			  struct tc_error *err)
{
	AUTO_PIDS struct pids threads = { 0 };
	TC_AUTO_BUF struct tc_buf list = { 0 };

	for (size_t i = 0; i < pids->count; i++)
		if (proc_list(&threads, err, "%d/task", pids->items[i]))
			return -1;
	for (size_t i = 0; i < threads.count; i++)
		tc_buf_printf(&list, "%d ", threads.items[i]);
	if (!list.size || list.failed)
		return tc_buf_check(&list, err);
	return tc_tracefs_append(self->fs, self->buffers[INSTANCE].name, file, tc_buf_text(&list),
				 err);
}

/* Notes the threads of these processes, without their descriptors. */
static int introduce(const struct annotator *self, const struct pids *pids, struct tc_error *err)
{
	const struct survey how = { self->surveyed.notes, &self->request->targets, TC_ROLE_SHOWN };

	for (size_t i = 0; i < pids->count; i++) {
		const pid_t pid = pids->items[i];
		AUTO_PIDS struct pids threads = { 0 };

		if ((pid != getpid() && proc_list(&threads, err, "%d/task", pid)) ||
		    survey_process(&how, pid, &threads, err))
			return -1;
	}
	return 0;
}

static int survey(struct annotator *self, pid_t pid, struct tc_error *err)
{
	const struct trace_request *request = self->request;
	const struct survey how = { self->surveyed.notes, &request->targets,
				    pid == self->command ? TC_ROLE_LAUNCHING : TC_ROLE_SHOWN,
				    !request->view.no_calls };
	AUTO_PIDS struct pids threads = { 0 };

	if (proc_list(&threads, err, "%d/task", pid))
		return -1;
	if (self->faults && pid == self->command)
		tc_faults_expect(self->faults, pid);
	else if (self->faults)
		tc_faults_follow(self->faults, pid, (unsigned)threads.count);
	return survey_process(&how, pid, &threads, err);
}

static int take_up_targets(struct annotator *self, struct tc_error *err)
{
	struct targets *targets = &self->request->targets;
	AUTO_PIDS struct pids found = { 0 };

	self->next_search = tc_monotonic_ns() + SEARCH_INTERVAL_NS;
	if (!targets->everyone && !targets_are_named(targets))
		return survey(self, self->command, err);
	/* One that joins a running trace needs its name and its ABI before its first call. */
	if (targets_find_new(targets, &found, err) ||
	    (targets_change(targets) && introduce(self, &found, err)))
		return -1;
	/* The second pass finds the threads that were made while the first was under way. */
	for (int pass = 0; pass < 2 && !targets->everyone; pass++)
		if (list_in_kernel(self, "set_event_pid", &found, err))
			return -1;
	for (size_t i = 0; i < found.count; i++)
		if (survey(self, found.items[i], err))
			return -1;
	return 0;
}

/* NULL if the kernel lacks the event. */
static char *format_of(const struct annotator *self, const char *file)
{
	struct tc_error absent;

	return tc_tracefs_get(self->fs, TC_TOP, file, &absent);
}

static int start_sampling(struct annotator *self, struct tc_error *err)
{
	const struct trace_request *request = self->request;
	const struct targets *targets = &request->targets;
	TC_AUTO_FREE char *on_entry = format_of(self, "events/syscalls/sys_enter_mremap/format");
	TC_AUTO_FREE char *on_exit = format_of(self, "events/syscalls/sys_exit_mremap/format");
	const struct tc_sampler_options options = {
		.major = request->view.faults & TC_MAJOR_FAULTS,
		.minor = request->view.faults & TC_MINOR_FAULTS,
		.command = targets->everyone || targets_are_named(targets) ? 0 : self->command,
		.inherit = !targets->no_inherit,
		.remap_formats = { on_entry, on_exit },
		.cpus = self->buffers[NOTES].cpus,
		.ring_kb = request->buffer_kb ? request->buffer_kb : DEFAULT_FAULT_RING_KB,
	};
	const enum tc_faults_reach reach = options.command ? TC_FAULTS_OF_ALL_SAMPLED
					   : options.inherit || targets->everyone
						   ? TC_FAULTS_OF_DESCENDANTS
						   : TC_FAULTS_OF_FOLLOWED;

	/* Each CPU takes descriptors. The command is forked already, and keeps the old limit. */
	tc_allow_more_descriptors();
	self->faults = tc_faults_new(self->sampled.notes, reach, err);
	self->sampler = self->faults ? tc_sampler_open(&options, err) : NULL;
	return self->sampler ? watch(self, tc_sampler_fd(self->sampler), err) : -1;
}

static void note(struct annotator *self, enum tc_note_kind kind, uint64_t time,
		 union tc_note_value first, union tc_note_value second)
{
	tc_notes_add(self->surveyed.notes,
		     &(struct tc_note){ kind, 0, time, getpid(), { first, second } });
}

static void note_survey(struct annotator *self, uint64_t time, bool done)
{
	const struct targets *targets = &self->request->targets;

	note(self, TC_NOTE_SURVEY, time, (union tc_note_value){ done },
	     (union tc_note_value){ targets->everyone || !targets->no_inherit });
}

static void note_selection(struct annotator *self)
{
	const struct tc_strings *calls = &self->request->call_lists,
				*cpus = &self->request->cpu_lists;
	const union tc_note_value none = { .text = NULL };
	const uint64_t now = tc_monotonic_ns();

	for (size_t i = 0; i < calls->count; i++)
		note(self, TC_NOTE_SELECTION, now, (union tc_note_value){ .text = calls->items[i] },
		     none);
	for (size_t i = 0; i < cpus->count; i++)
		note(self, TC_NOTE_SELECTION, now, none,
		     (union tc_note_value){ .text = cpus->items[i] });
}

/* An empty list would pass every task, so it starts with our own id, which is left out anyway. */
static int narrow_to_changing_targets(const struct annotator *self, struct tc_error *err)
{
	const struct pids ourselves = { &(pid_t){ getpid() }, 1 };

	if (tc_tracefs_set(self->fs, self->buffers[INSTANCE].name, "options/event-fork",
			   self->request->targets.no_inherit ? "0" : "1", err))
		return -1;
	return list_in_kernel(self, "set_event_pid", &ourselves, err);
}

/* The kernel still passes a switch from one of these to another task, so the view is told too. */
static int leave_out(struct annotator *self, struct tc_error *err)
{
	const struct targets *targets = &self->request->targets;
	const char *const file = "set_event_notrace_pid";

	if (introduce(self, &targets->left_out, err))
		return -1;
	return tc_tracefs_has(self->fs, self->buffers[INSTANCE].name, file)
		       ? list_in_kernel(self, file, &targets->left_out, err)
		       : 0;
}

/* Tracing is on before /proc is read, or what changed in between would go unseen. */
int annotator_start(struct annotator *self, struct tc_setup *setup, pid_t command,
		    struct tc_error *err)
{
	const struct trace_request *request = self->request;
	const struct targets *targets = &request->targets;

	self->command = command;
	note_selection(self);
	note_survey(self, tc_monotonic_ns(), false);
	if ((targets_change(targets) && narrow_to_changing_targets(self, err)) ||
	    ((targets->everyone || targets_are_named(targets)) && leave_out(self, err)) ||
	    (request->view.faults && start_sampling(self, err)) ||
	    tc_setup_tracing(setup, true, err) || take_up_targets(self, err))
		return -1;
	if (request->delay_ms)
		self->show_from = tc_monotonic_ns() + request->delay_ms * TC_NS_PER_MS;
	else
		note_survey(self, tc_monotonic_ns(), true);
	return 0;
}

static int look_around(struct annotator *self, uint64_t now, struct tc_error *err)
{
	const struct tc_view_options *view = &self->request->view;

	if (targets_change(&self->request->targets) && now >= self->next_search &&
	    take_up_targets(self, err))
		return -1;
	return view->no_calls || view->no_lines ? 0 : sweep_continue(&self->sweep, err);
}

static int take_notes(struct annotator *self, bool last, struct tc_error *err)
{
	const uint64_t now = tc_monotonic_ns();

	if (self->sampler &&
	    (tc_sampler_drain(self->sampler, last, tc_faults_take, self->faults, err) ||
	     tc_faults_check(self->faults, err)))
		return -1;
	if (self->show_from && self->show_from <= now) {
		note_survey(self, self->show_from, true);
		self->show_from = 0;
	}
	if (!last && look_around(self, now, err))
		return -1;
	return notebook_flush(&self->surveyed, err) ? -1 : notebook_flush(&self->sampled, err);
}

static int attend(struct tc_destination *base, struct tc_error *err)
{
	struct annotator *self = (struct annotator *)base;

	tc_timer_set(self->timer, TICK_US);
	if (take_notes(self, false, err))
		return -1;
	return self->inner->ops->attend ? self->inner->ops->attend(self->inner, err) : 0;
}

static int drain(struct tc_destination *base, struct tc_error *err)
{
	struct annotator *self = (struct annotator *)base;
	int result = take_notes(self, true, err);
	struct tc_error later;

	notebook_close_sinks(&self->surveyed);
	notebook_close_sinks(&self->sampled);
	if (self->inner->ops->drain)
		result |= self->inner->ops->drain(self->inner, result ? &later : err);
	return result;
}

static int finish(struct tc_destination *base, const struct tc_ending *ending,
		  struct tc_recording_result *summary, struct tc_error *err)
{
	struct tc_destination *inner = ((struct annotator *)base)->inner;

	return inner->ops->finish(inner, ending, summary, err);
}

static void free_annotator(struct tc_destination *base)
{
	struct annotator *self = (struct annotator *)base;

	tc_sampler_close(self->sampler);
	tc_faults_free(self->faults);
	sweep_free(&self->sweep);
	notebook_free(&self->surveyed);
	notebook_free(&self->sampled);
	tc_close(&self->timer);
	tc_close(&base->watch_fd);
	self->inner->ops->free(self->inner);
}

int annotator_open(struct annotator *self, struct tc_destination *inner,
		   struct trace_request *request, const struct tc_tracefs *fs, struct tc_error *err)
{
	*self = (struct annotator){
		.base = *inner,
		.ops = { begin, inner->ops->open_sink ? open_sink : NULL, attend, finish,
			 free_annotator, .drain = drain },
		.inner = inner,
		.request = request,
		.fs = fs,
		.timer = tc_timer_open(err),
	};
	self->base.ops = &self->ops;
	self->base.watch_fd = epoll_create1(EPOLL_CLOEXEC);
	if (self->timer < 0 || watch(self, self->timer, err))
		return -1;
	return inner->watch_fd >= 0 ? watch(self, inner->watch_fd, err) : 0;
}
