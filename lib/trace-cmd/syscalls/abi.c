/*
 * Finds out whether a task runs a 32-bit or a 64-bit program, in a trace that has not seen its
 * exec. Two things tell: only a 64-bit task has registers beyond 32 bits, and the kernel gives a
 * 32-bit task none of the events of single calls, such as syscalls:sys_enter_read.
 */
#include "stream/cursor.h"
#include "syscalls/state.h"

/* So many events of the task's CPU are searched. */
#define MOST_LOOKED_AHEAD 4096

struct search {
	const struct tc_view *view;
	int32_t tid;
	int64_t entered;		  /* the number of the task's open call, or -1 */
	struct tc_call_numbers completed; /* by the task, with only the raw events */
	struct tc_call_numbers named;	  /* whose own events are being recorded */
	bool is_64_bit, is_over;
};

static bool has_wide_register(const struct tc_view_input *input, const struct tc_event *event)
{
	uint64_t registers[TC_MAX_ARGUMENTS] = { 0 };

	tc_read_registers(input, event, registers);
	for (size_t i = 0; i < TC_MAX_ARGUMENTS; i++)
		if (registers[i] >> 32 != 0 && registers[i] >> 32 != UINT32_MAX)
			return true;
	return false;
}

static void examine(struct search *search, const struct tc_event *event)
{
	const struct tc_view *view = search->view;
	const struct tc_view_input *input = &view->formats[event->format->index].input;
	const bool is_own = tc_common_pid(event->data, view->catalog->big_endian) == search->tid;
	const enum tc_abi narrow = tc_abi_of_32_bit_tasks(view->threads.native);
	int64_t number;

	if (input->kind < TC_INPUT_ENTER || input->kind > TC_INPUT_EXIT_ONE)
		return;
	number = (int32_t)tc_field_number(input->fields[0], event->data, event->size);
	if (input->kind == TC_INPUT_ENTER_ONE)
		tc_call_numbers_add(&search->named, number);
	if (!is_own)
		return;
	if (input->kind == TC_INPUT_EXIT) {
		if (number == search->entered)
			tc_call_numbers_add(&search->completed, number);
	} else if (input->kind != TC_INPUT_ENTER || has_wide_register(input, event)) {
		search->is_64_bit = search->is_over = true;
	} else {
		search->entered = number;
		/* What follows an exec tells of another program. */
		search->is_over =
			tc_signature_of(narrow, tc_call_of_number(narrow, number))->effect ==
			TC_EFFECT_EXECS;
	}
}

static void look_ahead(struct search *search, struct tc_map *cursors, const struct tc_event *from)
{
	struct tc_cpu_cursor *cursor = tc_cursor_at(cursors, from);
	struct tc_event ahead;

	for (size_t i = 0; cursor && i < MOST_LOOKED_AHEAD && !search->is_over &&
			   tc_cpu_cursor_take(cursor, from->time, &ahead);
	     i++)
		if (ahead.format)
			examine(search, &ahead);
}

void tc_learn_abi(const struct tc_sighting *seen)
{
	struct tc_view *view = seen->view;
	struct tc_thread *thread = seen->thread;
	struct search search = { view, thread->tid, .entered = -1 };
	const uint32_t earlier_calls = thread->doubtful_calls++;

	if (view->named_in == seen->event->buffer)
		search.named = view->named;
	examine(&search, seen->event);
	/* Ever more seldom, or a task that never tells would make every call dear. */
	if (!search.is_over && seen->event->buffer->trace->reader &&
	    !(earlier_calls & (earlier_calls - 1)))
		look_ahead(&search, &view->cursors, seen->event);
	if (search.is_64_bit)
		tc_thread_set_abi(&view->threads, thread, 64);
	for (size_t i = 0; i < TC_COUNT(search.named.bits) && !search.is_64_bit; i++)
		if (search.named.bits[i] & search.completed.bits[i])
			tc_thread_set_abi(&view->threads, thread, 32);
}
