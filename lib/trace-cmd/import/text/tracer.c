/* The tracer's own events, which the kernel prints by hand: functions, stacks and markers. */
#include "import/text/reading.h"

/* The kernel puts this in place of the address of a tracer's trampoline. */
#define TRAMPOLINE INT32_MAX
#define ADDRESS(name)                                                                              \
	{                                                                                          \
		name, "unsigned long", 8                                                           \
	}
#define CALLERS                                                                                    \
	{                                                                                          \
		"caller", "unsigned long", 8, .count = TC_TO_RECORD_END                            \
	}
#define DEPTH                                                                                      \
	{                                                                                          \
		"depth", "int", 4, true                                                            \
	}

static const struct {
	const char *name;
	struct tc_field_plan fields[7];
	const char *print_fmt;
} plans[TC_TRACER_EVENTS] = {
	[TC_TRACER_FUNCTION] = { "function",
				 { ADDRESS("ip"), ADDRESS("parent_ip") },
				 "\" %ps <-- %ps\", (void *)REC->ip, (void *)REC->parent_ip" },
	[TC_TRACER_KERNEL_STACK] = { "kernel_stack",
				     { { "size", "int", 4, true }, CALLERS },
				     "\"\\t=> %ps\\n\", (void *)REC->caller[0]" },
	[TC_TRACER_USER_STACK] = { "user_stack",
				   { { "tgid", "unsigned int", 4 },
				     { "caller", "unsigned long", 8, .count = 8 } },
				   "\"\\t=> %ps\\n\\t=> %ps\\n\\t=> %ps\\n\\t=> %ps\\n\\t=> %ps\\n"
				   "\\t=> %ps\\n\\t=> %ps\\n\\t=> %ps\\n\", REC->caller[0], "
				   "REC->caller[1], REC->caller[2], REC->caller[3], "
				   "REC->caller[4], "
				   "REC->caller[5], REC->caller[6], REC->caller[7]" },
	[TC_TRACER_PRINT] = { "print",
			      { ADDRESS("ip"), { "buf", "char", 1, .count = TC_TO_RECORD_END } },
			      "\"%ps: %s\", (void *)REC->ip, REC->buf" },
	[TC_TRACER_GRAPH_ENTRY] = { "funcgraph_entry",
				    { ADDRESS("func"), DEPTH },
				    "\"--> %ps (%d)\", (void *)REC->func, REC->depth" },
	[TC_TRACER_GRAPH_EXIT] = { "funcgraph_exit",
				   { ADDRESS("func"),
				     DEPTH,
				     { "overrun", "unsigned int", 4 },
				     { "calltime", "unsigned long long", 8 },
				     { "rettime", "unsigned long long", 8 },
				     ADDRESS("retval") },
				   "\"<-- %ps (%d) (start: %llx  end: %llx)\", (void *)REC->func, "
				   "REC->depth, REC->calltime, REC->rettime" },
};

static const struct tc_format *define(struct tc_text_reading *reading, enum tc_tracer_event kind)
{
	struct tc_format_plan plan = { plans[kind].name, (uint16_t)(kind + 1), plans[kind].fields,
				       .print_fmt = plans[kind].print_fmt };

	while (plan.fields[plan.field_count].name)
		plan.field_count++;
	plan.field_count -= kind == TC_TRACER_GRAPH_EXIT && !reading->has_return_values;
	return tc_import_define(reading->import, "ftrace", &plan);
}

void tc_text_add_tracer_event(struct tc_text_reading *reading, enum tc_tracer_event kind,
			      struct tc_import_place place, struct tc_common_fields common,
			      const struct tc_field_value *values)
{
	if (reading->is_studying)
		return;
	if (!reading->tracer_formats[kind])
		reading->tracer_formats[kind] = define(reading, kind);
	tc_import_add(reading->import, place, reading->tracer_formats[kind], common, values);
}

uint64_t tc_text_address_of(struct tc_text_reading *reading, const struct tc_text_symbol *symbol)
{
	return tc_text_address(symbol, reading->is_studying ? NULL : &reading->import->stand_ins);
}

bool tc_text_take_arguments(struct tc_text_reading *reading, struct tc_slice *text)
{
	const char *close = tc_slice_find(*text, ")");

	if (tc_slice_first(*text) != '(' || !close)
		return false;
	reading->calls_with_arguments += !reading->is_studying && close != text->at + 1;
	text->at = close + 1;
	return true;
}

/* "<-parent" in the kernel's text, and "<-- parent" in report's. */
bool tc_text_take_function(struct tc_text_reading *reading, const struct tc_text_event *event,
			   struct tc_slice text, bool may_lack_parent)
{
	struct tc_text_symbol function, parent = { 0 };
	struct tc_field_value values[2] = { 0 };

	tc_skip_blanks(&text);
	if (!tc_take_symbol(&text, &function))
		return false;
	tc_text_take_arguments(reading, &text);
	tc_skip_blanks(&text);
	if (tc_take_text(&text, "<-- ") || tc_take_text(&text, "<-")) {
		if (!tc_take_symbol(&text, &parent) && !tc_slice_is(text, "[unknown/kretprobe'd]"))
			return false;
	} else if (!may_lack_parent || text.at != text.end) {
		return false;
	}
	values[0].number = tc_text_address_of(reading, &function);
	values[1].number = tc_text_address_of(reading, &parent);
	tc_text_add_tracer_event(reading, TC_TRACER_FUNCTION, event->place, event->common, values);
	return true;
}

void tc_text_add_marker(struct tc_text_reading *reading, const struct tc_text_event *event,
			const struct tc_text_symbol *writer, struct tc_slice text)
{
	/* The kernel ends each marker with a newline. */
	TC_AUTO_BUF struct tc_buf line = { 0 };

	if (reading->is_studying)
		return;
	tc_buf_add(&line, text.at, tc_slice_size(text));
	tc_buf_add_char(&line, '\n');
	if (tc_import_check_memory(reading->import, !line.failed))
		tc_text_add_tracer_event(
			reading, TC_TRACER_PRINT, event->place, event->common,
			(struct tc_field_value[]){ { tc_text_address_of(reading, writer) },
						   { 0, line.data, line.size } });
}

void tc_text_open_stack(struct tc_text_reading *reading, const struct tc_text_event *event,
			enum tc_tracer_event kind)
{
	struct tc_text_stack *stack = &reading->stack;

	stack->is_open = true;
	stack->kind = kind;
	stack->place = event->place;
	stack->common = event->common;
	stack->tgid = event->line->tgid;
	stack->count = 0;
}

/* A program's frame is "<ADDRESS>" or "??". With sym-userobj, its file comes first. */
static bool take_user_frame(struct tc_slice text, uint64_t *address)
{
	const char *angle = memrchr(text.at, '<', tc_slice_size(text));

	text.at = angle ? angle + 1 : text.at;
	return tc_take_hex(&text, address) || tc_slice_is(text, "??") || tc_slice_is(text, "(nil)");
}

bool tc_text_take_frame(struct tc_text_reading *reading, struct tc_slice text)
{
	struct tc_text_stack *stack = &reading->stack;
	struct tc_text_symbol symbol = { 0 };

	tc_skip_blanks(&text);
	if (!stack->is_open || stack->count == TC_MOST_TEXT_FRAMES)
		return false;
	if (stack->kind == TC_TRACER_USER_STACK) {
		if (!take_user_frame(text, &symbol.address))
			return false;
	} else if (tc_slice_is(text, "[FTRACE TRAMPOLINE]")) {
		symbol.address = TRAMPOLINE;
	} else if (tc_slice_is(text, "[unknown/kretprobe'd]")) {
		symbol.place =
			(struct tc_named_place){ "kretprobe_trampoline",
						 .name_size = strlen("kretprobe_trampoline") };
	} else if (!tc_take_symbol(&text, &symbol)) {
		return false;
	}
	stack->frames[stack->count++] = tc_text_address_of(reading, &symbol);
	return true;
}

void tc_text_close_stack(struct tc_text_reading *reading)
{
	struct tc_text_stack *stack = &reading->stack;
	const struct tc_field_value values[] = {
		{ stack->kind == TC_TRACER_USER_STACK ? (uint64_t)stack->tgid : stack->count },
		{ 0, stack->frames, stack->count * sizeof(*stack->frames) },
	};

	if (stack->is_open)
		tc_text_add_tracer_event(reading, stack->kind, stack->place, stack->common, values);
	stack->is_open = false;
}
