/* Hands each event from the model to the part of the view that understands it. */
#include <inttypes.h>

#include "stream/cursor.h"
#include "syscalls/state.h"

#define KILL_SIGNAL 9

static int select_events(struct tc_view *view, const struct tc_call_selection *selection,
			 struct tc_error *err)
{
	const struct tc_strings *patterns = &selection->events;

	for (size_t i = 0; i < patterns->count; i++) {
		bool matched = false;

		for (size_t k = 0; k < view->catalog->format_count; k++) {
			const struct tc_format *format = &view->catalog->formats[k];
			struct tc_view_format *own = &view->formats[format->index];

			if (!tc_event_pattern_matches(patterns->items[i], format->system,
						      format->name))
				continue;
			if (!own->selected &&
			    !(own->program = tc_program_compile(view->catalog, format, err)) &&
			    !(own->fields = tc_field_list_new(view->catalog, format, NULL, err)))
				return -1;
			own->selected = matched = true;
			own->max_stack = selection->event_depths.items[i];
		}
		if (!matched)
			return tc_fail(err, ENOENT, "the trace has no event that matches '%s'",
				       patterns->items[i]);
	}
	return 0;
}

static void know_formats(struct tc_view *view)
{
	for (size_t i = 0; i < view->catalog->format_count; i++) {
		const struct tc_format *format = &view->catalog->formats[i];
		struct tc_view_format *own = &view->formats[format->index];

		own->input = tc_view_input_of(format);
		view->has[own->input.kind] = true;
		if (view->threads.native == TC_ABI_UNKNOWN &&
		    (own->input.kind == TC_INPUT_ENTER_ONE || own->input.kind == TC_INPUT_EXIT_ONE))
			own->call = tc_call_named(strchr(format->name + strlen("sys_"), '_') + 1);
	}
}

const struct tc_trace_buffer *tc_view_buffer(const struct tc_view *view)
{
	return view->buffer;
}

bool tc_view_shows(const struct tc_view *view, const struct tc_thread *thread, uint32_t cpu)
{
	return thread->role == TC_ROLE_SHOWN && !view->threads.common.surveying &&
	       tc_cpu_is_selected(view->cpus, cpu);
}

static void set_role(struct tc_view *view, struct tc_thread *thread, enum tc_task_role role)
{
	if (role == TC_ROLE_SHOWN)
		tc_files_regain_sight(&thread->files);
	else if (role == TC_ROLE_WATCHED && thread->role == TC_ROLE_SHOWN)
		tc_abandon_call(view, thread);
	thread->role = role;
}

struct tc_call_counts *tc_view_count(struct tc_view *view, struct tc_thread *thread)
{
	struct tc_call_counts *tally = view->options->summary_of_all ? &view->all : &thread->tally;

	if (!view->options->summary)
		return NULL;
	tally->events++;
	return tally;
}

static void on_new_task(const struct tc_sighting *seen)
{
	struct tc_view *view = seen->view;
	const uint64_t clone_flags = tc_seen_number(seen, 1);
	struct tc_thread *child =
		tc_threads_obtain(&view->threads, (int32_t)tc_seen_number(seen, 0));

	if (!child || child == seen->thread)
		return;
	/* Another tool's trace may lack the entry to the fork. Ours lacks it only by a loss. */
	if (!seen->thread->entry.open && !view->threads.surveyed)
		seen->thread->files.settled = view->threads.common.changes;
	tc_thread_inherit(child, seen->thread, clone_flags);
	if (view->no_inherit) {
		child->role = TC_ROLE_WATCHED;
		tc_files_lose_sight(&child->files, clone_flags);
	}
}

static void on_rename(const struct tc_sighting *seen)
{
	struct tc_thread *thread =
		tc_threads_find(&seen->view->threads, (int32_t)tc_seen_number(seen, 1));

	/* The line of a call in progress may be due before the thread's next event. */
	if (thread)
		tc_thread_label(
			thread, thread->tid,
			tc_tasks_intern(&seen->view->catalog->tasks, tc_seen_text(seen, 0)));
	/* This is the first sign that an exec will not fail. */
	tc_launch(seen->view, seen->thread);
}

/*
 * A thread that calls exec takes its leader's id before this event says so, and the sign of a
 * 32-bit program has then gone to the leader.
 */
static void on_exec(const struct tc_sighting *seen)
{
	seen->thread->turns_32_bit |= seen->view->gone_32_bit_at == seen->scene->machine->now;
	seen->thread->in_exec = true;
	tc_offer_path(seen, tc_seen_text(seen, 0));
}

static void on_exec_32_bit(const struct tc_sighting *seen)
{
	seen->thread->turns_32_bit = true;
}

static void on_task_exit(const struct tc_sighting *seen)
{
	tc_abandon_call(seen->view, seen->thread);
	tc_files_release(&seen->thread->files);
}

static bool shows_life(const struct tc_sighting *seen)
{
	return !seen->view->options->no_calls && !seen->view->options->no_lines &&
	       tc_view_shows(seen->view, seen->thread, seen->event->cpu);
}

static void on_fault_signal(const struct tc_sighting *seen)
{
	seen->thread->fault_signal = (int)tc_seen_number(seen, 0);
	seen->thread->fault_address = tc_seen_number(seen, 1);
}

/* The kernel turns most signals that kill into SIGKILL, so only the task's end tells which it was.
 */
static void on_signal(const struct tc_sighting *seen)
{
	if (tc_seen_number(seen, 0) != KILL_SIGNAL && shows_life(seen) &&
	    !tc_view_filters_by_outcome(seen->view))
		tc_line_of_signal(seen);
	seen->thread->fault_signal = 0;
}

static void on_exit_status(const struct tc_sighting *seen)
{
	const uint32_t status = (uint32_t)tc_seen_number(seen, 0);
	struct tc_view *view = seen->view;
	const bool is_wanted =
		status ? !view->options->least_duration
		       : !tc_view_filters_by_outcome(view) &&
				 tc_call_is_selected(view->calls, TC_CALL_exit_group);

	tc_abandon_call(view, seen->thread);
	if (is_wanted && shows_life(seen))
		tc_line_of_end(seen, status);
}

static void on_runtime(const struct tc_sighting *seen)
{
	struct tc_view *view = seen->view;
	struct tc_thread *thread =
		tc_threads_find(&view->threads, (int32_t)tc_seen_number(seen, 0));

	view->totals.has_runtimes = true;
	/* Around a switch, the kernel's list of tasks lets the other task's events through too. */
	if (!thread || (view->has[TC_INPUT_SURVEY] && !thread->surveyed && !thread->born_in_trace))
		return;
	if (view->options->runtime && view->options->summary &&
	    tc_view_shows(view, thread, seen->event->cpu))
		tc_view_count(view, thread)->runtime += tc_seen_number(seen, 1);
}

/* However it came about, the number no longer has its old path. */
static void on_new_fd(const struct tc_sighting *seen)
{
	const int fd = (int)(tc_seen_number(seen, 0) & INT32_MAX);
	struct tc_call *call = &seen->thread->entry.call;

	tc_files_set(&seen->thread->files, fd, NULL, false);
	if (seen->thread->entry.open && call->new_fd_count < TC_COUNT(call->new_fds))
		call->new_fds[call->new_fd_count++] = fd;
}

static void on_selection(const struct tc_sighting *seen)
{
	const struct tc_bytes calls = tc_seen_text(seen, 0), cpus = tc_seen_text(seen, 1);
	TC_AUTO_FREE char *call_list = strndup((const char *)calls.data, calls.size);
	TC_AUTO_FREE char *cpu_list = strndup((const char *)cpus.data, cpus.size);
	struct tc_view *view = seen->view;
	const struct tc_call_selection *asked = &view->options->selection;
	struct tc_error err;

	view->out_of_memory |= !call_list || !cpu_list;
	if (!call_list || !cpu_list)
		return;
	if ((calls.size && tc_call_selection_add(&view->recorded, call_list, &err)) ||
	    (cpus.size && tc_call_selection_add_cpus(&view->recorded, cpu_list, &err)) ||
	    (!asked->names_calls && !asked->events.count &&
	     select_events(view, &view->recorded, &err)))
		tc_warn(view->log, "the recording's own selection: %s", err.message);
	tc_strings_free(&view->recorded.events);
}

/* Calls that descriptors are followed by are recorded whatever the selection. */
static void warn_of_unrecorded_calls(const struct tc_view *view)
{
	const char *example = NULL;
	size_t count = 0;

	for (enum tc_call_id id = TC_CALL_COUNT - 1; id > TC_CALL_UNKNOWN; id--) {
		if (tc_call_is_selected(view->calls, id) &&
		    !tc_call_is_selected(&view->recorded, id) &&
		    tc_signature_of(view->threads.native, id)->effect < TC_EFFECT_LASTING) {
			example = tc_call_name(id);
			count++;
		}
	}
	if (count)
		tc_warn(view->log, "the recording's own -e left out %s%s", example,
			count > 1 ? ", and more of the calls asked for" : "");
}

static void on_survey(const struct tc_sighting *seen)
{
	seen->view->threads.common.surveying = !tc_seen_number(seen, 0);
	seen->view->no_inherit = !tc_seen_number(seen, 1);
	if (seen->view->threads.common.surveying)
		warn_of_unrecorded_calls(seen->view);
}

static void join_owner(const struct tc_sighting *seen, size_t field, uint64_t clone_flag)
{
	struct tc_thread *owner =
		tc_threads_obtain(&seen->view->threads, (int32_t)tc_seen_number(seen, field));

	if (owner)
		tc_threads_join(&seen->view->threads, seen->thread, owner, clone_flag);
}

static void on_task(const struct tc_sighting *seen)
{
	const uint64_t bits = tc_seen_number(seen, 2), role = tc_seen_number(seen, 3);
	struct tc_thread *thread = seen->thread;

	/* The trace has nothing of a task that has left the targets. */
	if (role == TC_ROLE_WATCHED && thread->role == TC_ROLE_SHOWN &&
	    (thread->surveyed || thread->born_in_trace) && !seen->view->threads.common.surveying)
		tc_files_lose_sight(&thread->files, TC_CLONE_FILES | TC_CLONE_FS);
	if (role < TC_ROLE_UNCHANGED)
		set_role(seen->view, thread, (enum tc_task_role)role);
	join_owner(seen, 0, TC_CLONE_FILES);
	join_owner(seen, 1, TC_CLONE_FS);
	thread->surveyed = true;
	if (bits)
		tc_thread_set_abi(&seen->view->threads, thread, (unsigned)bits);
}

static void on_lookup(const struct tc_sighting *seen)
{
	tc_files_look_up(&seen->thread->files, (int)tc_seen_number(seen, 0));
}

/* What the trace itself has told stands: it has the path that the program used. */
static void on_descriptor(const struct tc_sighting *seen)
{
	const int fd = (int)tc_seen_number(seen, 0);

	/* In files of release 1.0.0, a path is that of the note's own time. */
	if (!seen->view->has[TC_INPUT_LOOKUP])
		on_lookup(seen);
	if (tc_files_suggest(&seen->thread->files, fd, tc_seen_label(seen, 1),
			     tc_seen_number(seen, 2)))
		seen->view->paths_from_proc += fd >= 0;
}

static void on_fault(const struct tc_sighting *seen)
{
	struct tc_view *view = seen->view;
	const bool major = tc_seen_number(seen, 0);
	const unsigned kind = major ? TC_MAJOR_FAULTS : TC_MINOR_FAULTS;
	const unsigned wanted = view->options->faults;
	struct tc_call_counts *tally;

	view->totals.events++;
	view->totals.fault_kinds |= kind;
	if ((wanted && !(wanted & kind)) || !tc_view_shows(view, seen->thread, seen->event->cpu))
		return;
	tally = tc_view_count(view, seen->thread);
	if (tally)
		++*(major ? &tally->major_faults : &tally->minor_faults);
	if (tc_view_wants_line(view))
		tc_line_of_fault(seen);
}

static void on_selected_event(const struct tc_sighting *seen)
{
	seen->view->totals.events++;
	if (!tc_view_shows(seen->view, seen->thread, seen->event->cpu))
		return;
	tc_view_count(seen->view, seen->thread);
	if (tc_view_wants_line(seen->view))
		tc_line_of_event(seen);
}

static void on_loss(struct tc_view *view, const struct tc_event *loss)
{
	view->totals.lost += (uint64_t)TC_MAX(loss->lost, 0);
	view->totals.lost_unknown |= loss->lost < 0;
	if (!view->options->no_lines)
		tc_line_of_loss(view, loss);
}

/* Within a gap, nothing that is known of descriptors carries over from one event to the next. */
static inline void follow_gaps(struct tc_view *view, const struct tc_machine *machine)
{
	if (TC_LIKELY(view->model_epoch == machine->epoch && !machine->in_gap))
		return;
	/* The model's first epoch begins with the trace, and follows no loss. */
	view->threads.common.epoch += machine->epoch > 1 || machine->in_gap;
	view->model_epoch = machine->epoch;
}

static void on_event(void *context, const struct tc_scene *scene)
{
	static void (*const handlers[TC_INPUT_KINDS])(const struct tc_sighting *) = {
		[TC_INPUT_ENTER] = tc_on_enter,
		[TC_INPUT_EXIT] = tc_on_exit,
		[TC_INPUT_ENTER_ONE] = tc_on_enter,
		[TC_INPUT_EXIT_ONE] = tc_on_exit,
		[TC_INPUT_NEW_TASK] = on_new_task,
		[TC_INPUT_RENAME] = on_rename,
		[TC_INPUT_EXEC] = on_exec,
		[TC_INPUT_TASK_EXIT] = on_task_exit,
		[TC_INPUT_RUNTIME] = on_runtime,
		[TC_INPUT_VFS_GETNAME] = tc_on_vfs_getname,
		[TC_INPUT_PATH] = tc_on_path,
		[TC_INPUT_STRING] = tc_on_string,
		[TC_INPUT_SOCKET_ADDRESS] = tc_on_socket_address,
		[TC_INPUT_NEW_FD] = on_new_fd,
		[TC_INPUT_EXEC_32_BIT] = on_exec_32_bit,
		[TC_INPUT_SIGNAL] = on_signal,
		[TC_INPUT_FAULT_SIGNAL] = on_fault_signal,
		[TC_INPUT_EXIT_STATUS] = on_exit_status,
		[TC_INPUT_WAIT_STATUS] = tc_on_wait_status,
		[TC_INPUT_MOVED] = tc_on_moved,
		[TC_INPUT_PIECE] = tc_on_piece,
		[TC_INPUT_UNREAD] = tc_on_unread,
		[TC_INPUT_ARGV] = tc_on_argv,
		[TC_INPUT_NEW_ARGV] = tc_on_new_argv,
		[TC_INPUT_POLL] = tc_on_poll,
		[TC_INPUT_POLLED] = tc_on_polled,
		[TC_INPUT_STAT] = tc_on_stat,
		[TC_INPUT_TIME] = tc_on_time,
		[TC_INPUT_NEW_TIME] = tc_on_new_time,
		[TC_INPUT_PEER] = tc_on_peer,
		[TC_INPUT_SELECTION] = on_selection,
		[TC_INPUT_SURVEY] = on_survey,
		[TC_INPUT_TASK] = on_task,
		[TC_INPUT_LOOKUP] = on_lookup,
		[TC_INPUT_DESCRIPTOR] = on_descriptor,
		[TC_INPUT_FAULT] = on_fault,
		[TC_INPUT_CALL_CHAIN] = tc_on_call_chain,
	};
	const struct tc_event *event = scene->event;
	struct tc_view *view = context;
	struct tc_sighting seen = { view, scene, event };

	follow_gaps(view, scene->machine);
	if (TC_UNLIKELY(!event->data))
		on_loss(view, event);
	if (TC_UNLIKELY(!event->data || !event->format))
		return;
	seen.format = &view->formats[event->format->index];
	if ((!seen.format->input.kind && !seen.format->selected) ||
	    TC_UNLIKELY(!(seen.thread = tc_thread_of(&view->threads, scene->task))))
		return;
	tc_thread_label(seen.thread, scene->task->pid, tc_scene_comm(scene));
	/* The exec that our child waits for may have been lost. */
	if (TC_UNLIKELY(view->threads.common.epoch))
		tc_launch(view, seen.thread);
	if (seen.format->input.kind != TC_INPUT_CALL_CHAIN)
		seen.thread->shown = NULL;
	if (seen.format->input.kind && !scene->is_copy)
		handlers[seen.format->input.kind](&seen);
	if (TC_UNLIKELY(seen.format->selected))
		on_selected_event(&seen);
}

/* A call that returns is dealt with by its exit event, which comes next. */
static void on_call_end(void *context, const struct tc_syscall *call)
{
	struct tc_view *view = context;
	struct tc_thread *thread = call->is.task->notes[view->threads.slot];

	if (TC_UNLIKELY(!call->exit) && thread)
		tc_abandon_call(view, thread);
}

static void on_task_gone(void *context, struct tc_task *task)
{
	struct tc_view *view = context;
	struct tc_thread *thread = task->notes[view->threads.slot];

	if (!thread)
		return;
	if (thread->turns_32_bit)
		view->gone_32_bit_at = task->machine->now;
	tc_abandon_call(view, thread);
	tc_threads_retire(&view->threads, task);
}

static int observe(struct tc_view *view, struct tc_stream *stream, struct tc_error *err)
{
	const struct tc_observer observer = { view, on_event, .syscall = on_call_end,
					      .task_gone = on_task_gone,
					      .subjects = TC_SUBJECT_STACKS };

	view->model = tc_model_new(stream, NULL, err);
	if (!view->model ||
	    (view->threads.slot = tc_model_observe(view->model, &observer, err)) < 0)
		return -1;
	view->threads.machine = tc_model_machine(view->model, 0);
	return 0;
}

struct tc_view *tc_view_new(struct tc_stream *stream, const struct tc_view_options *options,
			    struct tc_buf *out, const struct tc_log *log, struct tc_error *err)
{
	struct tc_catalog *catalog = tc_stream_trace(stream, 0)->catalog;
	struct tc_view *view = tc_allocate(sizeof(*view), err);

	if (!view)
		return NULL;
	view->options = options;
	view->catalog = catalog;
	view->log = log;
	view->out = out;
	view->calls = options->selection.names_calls ? &options->selection : &view->recorded;
	view->cpus = options->selection.names_cpus ? &options->selection : &view->recorded;
	view->gone_32_bit_at = UINT64_MAX;
	view->threads.native = options->abi ? options->abi : tc_abi_of_trace(catalog->meta);
	TAILQ_INIT(&view->unannounced);
	view->formats = tc_allocate((catalog->format_count + 1) * sizeof(*view->formats), err);
	if (!view->formats || select_events(view, &options->selection, err) ||
	    observe(view, stream, err)) {
		tc_view_free(view);
		return NULL;
	}
	know_formats(view);
	view->threads.surveyed = view->has[TC_INPUT_SURVEY];
	if (options->abi || view->threads.surveyed)
		view->threads.assumed = view->threads.native;
	if (view->threads.native == TC_ABI_UNKNOWN && view->has[TC_INPUT_ENTER])
		tc_warn(log, "the trace names no architecture that has a table of system calls, so "
			     "they are shown by number; --arch names one");
	return view;
}

void tc_view_free(struct tc_view *view)
{
	if (!view)
		return;
	for (size_t i = 0; view->formats && i < view->catalog->format_count; i++) {
		tc_program_free(view->formats[i].program);
		tc_field_list_free(view->formats[i].fields);
	}
	tc_call_selection_free(&view->recorded);
	tc_threads_free(&view->threads);
	tc_model_free(view->model);
	tc_cursors_free(&view->cursors);
	tc_call_counts_free(&view->all);
	free(view->formats);
	free(view);
}

bool tc_view_read(struct tc_view *view, size_t enough)
{
	while (view->out->size < enough)
		if (tc_view_is_full(view) || !tc_model_next(view->model))
			return false;
	return true;
}

bool tc_view_has_all_lines(const struct tc_view *view)
{
	return tc_view_is_full(view);
}

int tc_view_end(struct tc_view *view, struct tc_view_totals *totals, struct tc_error *err)
{
	const struct tc_view_options *options = view->options;

	while (!TAILQ_EMPTY(&view->unannounced))
		tc_line_of_entry(view, TAILQ_FIRST(&view->unannounced));
	if (tc_model_finish(view->model, err))
		return -1;
	if (options->summary)
		tc_buf_add_text(view->out, "\n Summary of events:\n\n");
	if (options->summary && options->summary_of_all) {
		tc_buf_add_text(view->out, " total");
		tc_call_counts_describe(&view->all, view->all.events, options->summary_by_errno,
					view->out);
	} else if (options->summary) {
		tc_threads_summarize(&view->threads, options->summary_by_errno, view->out);
	}
	if (options->summary && (view->totals.lost || view->totals.lost_unknown))
		tc_buf_add_text(view->out, " Events were LOST, so these counts are too low.\n");
	if (options->statistics)
		tc_buf_printf(view->out,
			      "Stats:\n  vfs_getname : %" PRIu64 "\n proc_getname: %" PRIu64 "\n",
			      view->paths_from_trace, view->paths_from_proc);
	*totals = view->totals;
	return view->out_of_memory ? tc_fail_memory(err) : tc_buf_check(view->out, err);
}
