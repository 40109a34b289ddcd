/* What the view does when a thread enters or leaves a system call. The model pairs the two. */
#include "syscalls/arguments.h"
#include "syscalls/state.h"

/* On x86 a successful exec returns under the number that execve has in the new program's ABI. */
#define I386_EXECVE 11

static bool is_of_one_call(const struct tc_sighting *seen)
{
	return seen->format->input.kind >= TC_INPUT_ENTER_ONE;
}

/* It is an int, which some architectures widen without its sign. */
static int64_t number_of(const struct tc_sighting *seen)
{
	return (int32_t)tc_seen_number(seen, 0);
}

static inline void identify(const struct tc_sighting *seen, struct tc_call *call)
{
	call->number = number_of(seen);
	call->abi = is_of_one_call(seen) ? seen->view->threads.native : seen->thread->abi;
	call->id = tc_call_of_number(call->abi, call->number);
	if (!call->id)
		call->id = seen->format->call;
}

static bool is_selected(const struct tc_view *view, const struct tc_call *call)
{
	return !view->options->no_calls && tc_call_is_selected(view->calls, call->id);
}

void tc_read_registers(const struct tc_view_input *input, const struct tc_event *event,
		       uint64_t registers[TC_MAX_ARGUMENTS])
{
	const struct tc_format *format = event->format;

	if (input->kind == TC_INPUT_ENTER_ONE) {
		const struct tc_field *field = input->fields[0] + 1;

		for (size_t i = 0;
		     i < TC_MAX_ARGUMENTS && field < format->fields.items + format->fields.count;
		     i++)
			registers[i] = tc_field_number(field++, event->data, event->size);
	} else {
		const struct tc_bytes array =
			tc_field_bytes(input->fields[1], event->data, event->size);
		const size_t size = format->long_size;

		if (size == sizeof(*registers) && format->big_endian == TC_HOST_BIG_ENDIAN &&
		    array.size >= TC_MAX_ARGUMENTS * size) {
			memcpy(registers, array.data, TC_MAX_ARGUMENTS * sizeof(*registers));
			return;
		}
		for (size_t i = 0; i < TC_MAX_ARGUMENTS && (i + 1) * size <= array.size; i++)
			registers[i] = tc_load(array.data + i * size, size, format->big_endian);
	}
}

static void close_entry(struct tc_view *view, struct tc_thread *thread)
{
	tc_view_dequeue(view, thread);
	tc_call_release(&thread->entry.call);
	thread->entry.open = false;
}

void tc_abandon_call(struct tc_view *view, struct tc_thread *thread)
{
	if (thread->entry.queued)
		tc_line_of_entry(view, thread);
	if (thread->entry.open)
		close_entry(view, thread);
}

static void open_entry(const struct tc_sighting *seen)
{
	struct tc_entry *entry = &seen->thread->entry;
	uint64_t registers[TC_MAX_ARGUMENTS] = { 0 };
	struct tc_view *view = seen->view;

	tc_read_registers(&seen->format->input, seen->event, registers);
	identify(seen, &entry->call);
	tc_call_start(&entry->call, registers);
	entry->time = seen->event->time;
	entry->cpu = seen->event->cpu;
	entry->epoch = view->threads.common.epoch;
	entry->stack = NULL;
	entry->open = true;
	entry->selected = is_selected(view, &entry->call);
	entry->announced = false;
	/* The trace may lack the event that tells the model so. */
	if (TC_UNLIKELY(entry->call.signature->effect == TC_EFFECT_EXECS))
		seen->scene->task->syscall.has_execed = !is_of_one_call(seen);
	tc_files_enter(&seen->thread->files, &entry->call);
}

static void show_entry(struct tc_view *view, struct tc_thread *thread)
{
	struct tc_entry *entry = &thread->entry;

	if (!entry->selected || !tc_view_shows(view, thread, entry->cpu))
		return;
	tc_view_count(view, thread);
	if (view->options->no_lines || tc_view_filters_by_outcome(view))
		return;
	if (entry->call.signature->effect == TC_EFFECT_EXITS) {
		tc_line_of_last_call(view, thread);
	} else {
		TAILQ_INSERT_TAIL(&view->unannounced, thread, queue);
		entry->queued = true;
	}
}

void tc_launch(struct tc_view *view, struct tc_thread *thread)
{
	if (thread->role != TC_ROLE_LAUNCHING)
		return;
	thread->role = TC_ROLE_SHOWN;
	if (thread->entry.open && !thread->entry.queued)
		show_entry(view, thread);
}

static inline void notice_call_event(const struct tc_sighting *seen)
{
	seen->view->buffer = seen->event->buffer;
	seen->view->totals.events++;
	/* An exec may have been among the lost events. */
	if (TC_UNLIKELY(seen->thread->abi_epoch != seen->view->threads.common.epoch) &&
	    seen->view->threads.assumed == TC_ABI_UNKNOWN)
		tc_thread_set_abi(&seen->view->threads, seen->thread, 0);
	/* Notes give the bits, and looking ahead would set a replay apart from the live trace. */
	if (TC_UNLIKELY(!seen->thread->abi_is_known) && !seen->view->threads.surveyed)
		tc_learn_abi(seen);
}

void tc_on_enter(const struct tc_sighting *seen)
{
	const bool repeats = seen->scene->is_repeat;
	struct tc_view *view = seen->view;

	notice_call_event(seen);
	if (!repeats)
		open_entry(seen);
	if (is_of_one_call(seen)) {
		view->named_in = seen->event->buffer;
		tc_call_numbers_add(&view->named, number_of(seen));
		tc_take_entry_paths(seen);
	}
	if (!repeats)
		show_entry(view, seen->thread);
	if (TC_UNLIKELY(seen->thread->entry.announced))
		tc_expect_stack(seen);
}

static void finish_exec(const struct tc_sighting *seen, int64_t number)
{
	struct tc_thread *thread = seen->thread;
	const struct tc_threads *threads = &seen->view->threads;

	if (threads->native == TC_ABI_X86_64)
		tc_thread_set_abi(threads, thread, number == I386_EXECVE ? 32 : 64);
	else if (seen->view->has[TC_INPUT_EXEC_32_BIT])
		tc_thread_set_abi(threads, thread, thread->turns_32_bit ? 32 : 64);
	else if (!threads->surveyed)
		tc_thread_set_abi(threads, thread, 0);
	thread->in_exec = thread->turns_32_bit = false;
	tc_files_exec(&thread->files);
}

/* For traces without task_newtask: the parent's result names the child. */
static void adopt_child(const struct tc_sighting *seen, const struct tc_call *call, int32_t tid)
{
	struct tc_threads *threads = &seen->view->threads;
	const int flags = tc_call_find(call, TC_ARGUMENT_NAMED);
	struct tc_thread *child;

	if (seen->view->has[TC_INPUT_SURVEY] || tid == seen->thread->tid)
		return;
	child = tc_threads_obtain(threads, tid);
	if (!child || child->born_in_trace)
		return;
	/* A child that has made calls already may have changed its descriptors, or its ABI. */
	if (child->entry.call.signature)
		return;
	tc_thread_inherit_abi(child, seen->thread);
	if (call->id != TC_CALL_clone3)
		tc_thread_inherit(child, seen->thread, flags < 0 ? 0 : call->values[flags]);
}

static void take_effect(const struct tc_sighting *seen, int64_t number, int64_t result)
{
	struct tc_call *call = &seen->thread->entry.call;
	const enum tc_effect effect = call->signature->effect;

	if ((effect == TC_EFFECT_EXECS && result == 0) || seen->thread->in_exec)
		finish_exec(seen, number);
	else if (effect == TC_EFFECT_FORKS && result > 0)
		adopt_child(seen, call, (int32_t)result);
	else if (effect == TC_EFFECT_OPENS && result >= 0)
		seen->view->paths_from_trace +=
			call->labels[tc_call_find(call, TC_ARGUMENT_PATH)] != 0;
	tc_files_exit(&seen->thread->files, call, result);
}

static void complete_call(const struct tc_sighting *seen, int64_t number, int64_t result)
{
	const struct tc_view_options *options = seen->view->options;
	struct tc_thread *thread = seen->thread;
	struct tc_entry *entry = &thread->entry;
	const uint64_t duration = seen->event->time - TC_MIN(seen->event->time, entry->time);
	const int code = tc_error_of_result(result);
	struct tc_view *view = seen->view;

	tc_view_dequeue(view, thread);
	if (!code)
		tc_infer_empty_path(view, &entry->call);
	else if (TC_UNLIKELY(entry->call.fetched))
		tc_call_forget_uncopied(&entry->call, code);
	if (entry->call.signature->effect >= TC_EFFECT_LASTING || thread->in_exec)
		take_effect(seen, number, result);
	if (entry->selected && tc_view_shows(view, thread, entry->cpu)) {
		struct tc_call_counts *tally = tc_view_count(view, thread);

		if (tally && !tc_call_counts_add(tally, &entry->call, duration, code))
			view->out_of_memory = true;
		if ((code || !options->only_failures) && duration >= options->least_duration &&
		    tc_view_wants_line(view))
			tc_line_of_exit(seen, result);
	}
	close_entry(view, thread);
}

static void show_lone_exit(const struct tc_sighting *seen, int64_t number, int64_t result)
{
	const struct tc_view_options *options = seen->view->options;
	struct tc_thread *thread = seen->thread;
	struct tc_call *call = &thread->entry.call;
	struct tc_view *view = seen->view;

	if (thread->in_exec)
		finish_exec(seen, number);
	identify(seen, call);
	call->signature = tc_signature_of(call->abi, call->id);
	call->unshown = 0;
	if (call->signature->effect == TC_EFFECT_DUPLICATES && result >= 0)
		tc_files_end_dup(&thread->files, (int)(result & INT32_MAX));
	if (!is_selected(view, call) || !tc_view_shows(view, thread, seen->event->cpu))
		return;
	tc_view_count(view, thread);
	if (!options->no_lines && !options->least_duration &&
	    (tc_error_of_result(result) || !options->only_failures))
		tc_line_of_lone_exit(seen, call, result);
}

/* An entry that this exit does not belong to has been abandoned by now. */
void tc_on_exit(const struct tc_sighting *seen)
{
	int64_t result = (int64_t)tc_seen_number(seen, 1);

	notice_call_event(seen);
	if (seen->scene->is_repeat)
		return;
	if (tc_abi_is_32_bit(seen->thread->abi))
		result = (int32_t)result;
	if (seen->thread->entry.open)
		complete_call(seen, number_of(seen), result);
	else
		show_lone_exit(seen, number_of(seen), result);
}
