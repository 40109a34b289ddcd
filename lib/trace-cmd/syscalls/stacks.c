/* The stacks below the view's lines. Each comes as an event of its own, after the one it is of. */
#include <inttypes.h>

#include "base/text.h"
#include "symbols/stand_ins.h"
#include "syscalls/state.h"

#define INDENT 39

static void add_frame(struct tc_view *view, uint64_t address)
{
	struct tc_buf *out = view->out;
	struct tc_symbol symbol;

	tc_buf_fill(out, ' ', INDENT);
	if (tc_symbols_find_at(tc_catalog_symbols(view->catalog), address,
			       view->threads.machine->now, &symbol)) {
		tc_add_escaped(out, symbol.name, symbol.name_size);
		if (symbol.module_size) {
			tc_buf_add_text(out, " (");
			tc_add_escaped(out, symbol.module, symbol.module_size);
			tc_buf_add_char(out, ')');
		} else if (!tc_is_stand_in(address)) {
			tc_buf_add_text(out, " ([kernel])");
		}
	} else if (tc_is_stand_in(address)) {
		tc_buf_add_text(out, TC_UNKNOWN_FRAME);
	} else {
		tc_buf_printf(out, "0x%" PRIx64, address);
	}
	tc_buf_add_char(out, '\n');
}

static void add_stack(struct tc_view *view, const struct tc_node *stack, uint16_t own_depth)
{
	const uint16_t depth = own_depth ? own_depth : view->options->max_stack;
	size_t left = depth ? depth : SIZE_MAX;

	for (stack = tc_stack_without_tracer(view->threads.machine, stack);
	     stack && stack->parent && left--; stack = stack->parent)
		add_frame(view, stack->key);
}

void tc_lines_of_call_stack(struct tc_view *view, const struct tc_thread *thread)
{
	add_stack(view, thread->entry.stack, view->calls->call_depths[thread->entry.call.id]);
}

void tc_on_call_chain(const struct tc_sighting *seen)
{
	struct tc_view *view = seen->view;
	struct tc_thread *thread = seen->thread;
	const struct tc_format *shown = TC_TAKE(thread->shown);
	const uint16_t id = (uint16_t)tc_seen_number(seen, 0);
	/* Without an id, it is of the event just before it. */
	const struct tc_format *owner =
		id ? tc_catalog_by_id(view->catalog, id) : seen->scene->latest->format;
	const bool of_call = owner && view->formats[owner->index].input.kind == TC_INPUT_ENTER &&
			     thread->entry.open;

	if (of_call)
		thread->entry.stack = seen->scene->stack;
	if (!owner || owner != shown)
		return;
	if (thread->shown_line != view->lines)
		tc_line_of_late_stack(seen);
	if (of_call)
		tc_lines_of_call_stack(view, thread);
	else
		add_stack(view, seen->scene->stack, view->formats[owner->index].max_stack);
}
