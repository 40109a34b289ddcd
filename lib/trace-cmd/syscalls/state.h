/* What the files of the view share. */
#pragma once

#include "render/fields.h"
#include "syscalls/inputs.h"
#include "syscalls/threads.h"
#include "syscalls/view.h"

/* One for each format of the catalog. */
struct tc_view_format {
	struct tc_view_input input;
	enum tc_call_id call; /* by its name, for the events of one call */
	bool selected;
	uint16_t max_stack;
	struct tc_program *program;
	struct tc_field_list *fields; /* if its print format cannot be evaluated */
};

struct tc_call_numbers {
	uint64_t bits[TC_SYSCALL_LIMIT / 64];
};

static inline void tc_call_numbers_add(struct tc_call_numbers *set, int64_t number)
{
	if (number >= 0 && number < TC_SYSCALL_LIMIT)
		set->bits[number / 64] |= UINT64_C(1) << number % 64;
}

struct tc_view {
	struct tc_model *model;
	const struct tc_view_options *options;
	struct tc_catalog *catalog;
	const struct tc_log *log;
	struct tc_buf *out;
	struct tc_view_format *formats;
	bool has[TC_INPUT_KINDS];

	struct tc_call_selection recorded;
	const struct tc_call_selection *calls, *cpus; /* the options' or the recorded one */
	struct tc_threads threads;
	TAILQ_HEAD(, tc_thread) unannounced; /* those in a call that has had no line yet */

	/* For abi.c: the calls that had an event of their own, and the buffer that those are in. */
	struct tc_call_numbers named;
	const struct tc_trace_buffer *named_in;
	struct tc_map cursors;

	const struct tc_trace_buffer *buffer;
	uint32_t model_epoch;	 /* the machine's, at the latest event */
	uint64_t gone_32_bit_at; /* when a task last ended in the exec of a 32-bit program */
	bool no_inherit;	 /* new tasks are not traced */
	bool has_origin;
	uint64_t origin;
	uint64_t lines;
	bool out_of_memory;

	struct tc_call_counts all;
	struct tc_view_totals totals;
	uint64_t paths_from_trace, paths_from_proc;
};

/* One event, on its way through the view. */
struct tc_sighting {
	struct tc_view *view;
	const struct tc_scene *scene;
	const struct tc_event *event;
	struct tc_view_format *format;
	struct tc_thread *thread;
};

static inline uint64_t tc_seen_number(const struct tc_sighting *seen, size_t field)
{
	return tc_field_number(seen->format->input.fields[field], seen->event->data,
			       seen->event->size);
}

static inline struct tc_bytes tc_seen_text(const struct tc_sighting *seen, size_t field)
{
	return tc_field_string(seen->format->input.fields[field], seen->event->data,
			       seen->event->size);
}

static inline struct tc_label *tc_seen_label(const struct tc_sighting *seen, size_t field)
{
	const struct tc_bytes text = tc_seen_text(seen, field);

	return tc_label_new((const char *)text.data, text.size);
}

/* The call that the event belongs to, or NULL. After a loss it may be another than we think. */
static inline struct tc_call *tc_current_call(const struct tc_sighting *seen)
{
	struct tc_entry *entry = &seen->thread->entry;

	return entry->open && entry->epoch == seen->view->threads.common.epoch ? &entry->call
									       : NULL;
}

static inline bool tc_view_filters_by_outcome(const struct tc_view *view)
{
	return view->options->only_failures || view->options->least_duration;
}

/* view.c: whether the thread's doings on this CPU are wanted now. */
bool tc_view_shows(const struct tc_view *view, const struct tc_thread *thread, uint32_t cpu);
/* Counts an event in the summary, and lends the tally that it went to; NULL without a summary. */
struct tc_call_counts *tc_view_count(struct tc_view *view, struct tc_thread *thread);

/* abi.c: for an entry or an exit of a thread whose ABI is not known. */
void tc_learn_abi(const struct tc_sighting *seen);

/* entry_exit.c */
void tc_read_registers(const struct tc_view_input *input, const struct tc_event *event,
		       uint64_t registers[TC_MAX_ARGUMENTS]);
void tc_on_enter(const struct tc_sighting *seen);
void tc_on_exit(const struct tc_sighting *seen);
/* Starts to show our own child, with the exec that it is in. */
void tc_launch(struct tc_view *view, struct tc_thread *thread);
/* Ends the thread's call, if it is in one, without a result. */
void tc_abandon_call(struct tc_view *view, struct tc_thread *thread);

/* strings.c */
void tc_on_path(const struct tc_sighting *seen);
void tc_on_vfs_getname(const struct tc_sighting *seen);
void tc_on_string(const struct tc_sighting *seen);
void tc_on_socket_address(const struct tc_sighting *seen);
void tc_on_peer(const struct tc_sighting *seen);
/* Whether a probe could read STRING, which is all the bytes of its field. */
bool tc_probe_has_read(struct tc_bytes string);
/* Takes the paths that the entry event of one call carries on newer kernels. */
void tc_take_entry_paths(const struct tc_sighting *seen);
/* Gives the call's only path this text, unless it has one. */
void tc_offer_path(const struct tc_sighting *seen, struct tc_bytes text);
/* For a call that has succeeded. */
void tc_infer_empty_path(const struct tc_view *view, struct tc_call *call);
/* Whether the trace may yet tell more of the call's arguments. */
bool tc_call_awaits_text(const struct tc_view *view, const struct tc_call *call);

/* contents.c */
void tc_on_wait_status(const struct tc_sighting *seen);
void tc_on_moved(const struct tc_sighting *seen);
void tc_on_piece(const struct tc_sighting *seen);
void tc_on_unread(const struct tc_sighting *seen);
void tc_on_argv(const struct tc_sighting *seen);
void tc_on_new_argv(const struct tc_sighting *seen);
void tc_on_poll(const struct tc_sighting *seen);
void tc_on_polled(const struct tc_sighting *seen);
void tc_on_stat(const struct tc_sighting *seen);
void tc_on_time(const struct tc_sighting *seen);
void tc_on_new_time(const struct tc_sighting *seen);
/* The index of the current call's argument that is of this kind and points there, or -1. */
int tc_seen_argument(const struct tc_sighting *seen, enum tc_argument_kind kind, uint64_t address);
/* Takes over LABEL. With NULL the argument stays as it is, and is no longer waited for. */
void tc_call_give(struct tc_call *call, int index, struct tc_label *label);
bool tc_call_awaits_content(const struct tc_view *view, const struct tc_call *call, size_t index);
/* For a call that has failed with CODE: forgets what the kernel was about to hand out. */
void tc_call_forget_uncopied(struct tc_call *call, int code);

/* lines.c. Each line but the first kind is preceded by those of the calls that it interrupts. */
void tc_line_of_entry(struct tc_view *view, struct tc_thread *thread);
void tc_line_of_last_call(struct tc_view *view, struct tc_thread *thread);
void tc_line_of_exit(const struct tc_sighting *seen, int64_t result);
void tc_line_of_lone_exit(const struct tc_sighting *seen, const struct tc_call *call,
			  int64_t result);
void tc_line_of_fault(const struct tc_sighting *seen);
void tc_line_of_event(const struct tc_sighting *seen);
void tc_line_of_signal(const struct tc_sighting *seen);
void tc_line_of_end(const struct tc_sighting *seen, uint32_t status);
void tc_line_of_loss(struct tc_view *view, const struct tc_event *loss);

/* stacks.c */
void tc_on_call_chain(const struct tc_sighting *seen);
/* The stack of the call that the thread is in, if it has one. */
void tc_lines_of_call_stack(struct tc_view *view, const struct tc_thread *thread);
/* lines.c: heads a stack that other lines have parted from its own. */
void tc_line_of_late_stack(const struct tc_sighting *seen);

/* For an event that has just had its line. */
static inline void tc_expect_stack(const struct tc_sighting *seen)
{
	seen->thread->shown = seen->event->format;
	seen->thread->shown_line = seen->view->lines;
}

static inline bool tc_view_is_full(const struct tc_view *view)
{
	return view->options->max_lines && view->lines >= view->options->max_lines;
}

/* A line that the summary stands in for still counts towards `max_lines`. */
static inline bool tc_view_wants_line(struct tc_view *view)
{
	view->lines += view->options->no_lines;
	return !view->options->no_lines;
}

static inline void tc_view_dequeue(struct tc_view *view, struct tc_thread *thread)
{
	if (thread->entry.queued)
		TAILQ_REMOVE(&view->unannounced, thread, queue);
	thread->entry.queued = false;
}
