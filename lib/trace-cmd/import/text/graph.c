/*
 * The function graph's calls and returns. Its text gives durations to the nanosecond, but times to
 * the microsecond or not at all. So each event gets the earliest time that fits what is known.
 */
#include "import/text/reading.h"

#define DEEPEST 1024

struct call {
	uint64_t function; /* 0 once it has returned, or if it was not seen */
	uint64_t time;
};

struct call_stack {
	struct call *items; /* by depth */
	size_t count, capacity;
};

static void free_call_stack(void *stack)
{
	free(((struct call_stack *)stack)->items);
	free(stack);
}

void tc_text_free_call_stacks(struct tc_text_reading *reading)
{
	tc_map_free(&reading->call_stacks, free_call_stack);
}

/* Lends the task's call at the line's depth, and forgets those deeper. NULL after a failure. */
static struct call *call_of(struct tc_text_reading *reading, const struct tc_text_event *event)
{
	/* Each CPU has its own idle task. */
	const uint64_t key = (uint64_t)event->place.buffer << 48 |
			     (event->common.pid ? (uint32_t)event->common.pid
						: (event->place.cpu + UINT64_C(1)) << 32);
	struct call_stack *stack = tc_map_obtain(&reading->call_stacks, key, sizeof(*stack));
	const uint32_t depth = event->line->depth;

	while (stack && stack->count <= depth && TC_PUSH(stack))
		;
	if (!tc_import_check_memory(reading->import, stack && stack->count > depth))
		return NULL;
	stack->count = depth + 1;
	return &stack->items[depth];
}

static void add(struct tc_text_reading *reading, const struct tc_text_event *event,
		enum tc_tracer_event kind, uint64_t time, const struct tc_field_value *values)
{
	struct tc_import_place place = event->place;

	event->cpu->clock = place.time = time;
	tc_text_add_tracer_event(reading, kind, place, event->common, values);
}

/* "ret=0x0", "= -22" or "(ret=0x0)", among what follows the call. */
static bool find_return_value(struct tc_slice text, uint64_t *value)
{
	const char *named = tc_slice_find(text, "ret="), *bare = tc_slice_find(text, " = ");

	if (!named && !bare)
		return false;
	text.at = named ? named + strlen("ret=") : bare + strlen(" = ");
	return tc_take_text(&text, "0x") ? tc_take_hex(&text, value) : tc_take_signed(&text, value);
}

static void add_return(struct tc_text_reading *reading, const struct tc_text_event *event,
		       struct call *call, bool is_leaf, uint64_t value)
{
	const struct tc_text_line *line = event->line;
	const uint64_t now = TC_MAX(event->place.time, event->cpu->clock);
	const uint64_t end = call->time + TC_MIN(line->duration, UINT64_MAX - call->time);
	/* A duration tells where in its microsecond a return lies, but moves it to no other. */
	const bool fits = !line->is_exact && end - TC_MIN(end, line->time) < TC_NS_PER_US / 2;
	const bool ends_so = call->function && (is_leaf || !line->has_time || fits);
	const uint64_t time = ends_so ? TC_MAX(now, end) : now;
	const uint64_t duration = line->has_duration ? line->duration
				  : call->function   ? time - TC_MIN(time, call->time)
						     : 0;

	add(reading, event, TC_TRACER_GRAPH_EXIT, time,
	    (struct tc_field_value[]){ { call->function },
				       { line->depth },
				       { 0 },
				       { TC_MAX(time, duration) - duration },
				       { TC_MAX(time, duration) },
				       { value } });
}

static bool take_call(struct tc_text_reading *reading, const struct tc_text_event *event)
{
	struct tc_slice text = event->line->body;
	struct tc_text_symbol symbol;
	struct call *call;
	uint64_t value = 0;
	bool is_leaf;

	if (!tc_take_symbol(&text, &symbol) || !tc_text_take_arguments(reading, &text))
		return false;
	is_leaf = tc_take_text(&text, ";");
	if (!is_leaf && !tc_take_text(&text, " {"))
		return false;
	reading->has_return_values |= is_leaf && find_return_value(text, &value);
	if (reading->is_studying || !(call = call_of(reading, event)))
		return true;
	*call = (struct call){ tc_text_address_of(reading, &symbol),
			       TC_MAX(event->place.time, event->cpu->clock) };
	add(reading, event, TC_TRACER_GRAPH_ENTRY, call->time,
	    (struct tc_field_value[]){ { call->function }, { event->line->depth } });
	if (is_leaf) {
		add_return(reading, event, call, true, value);
		call->function = 0;
	}
	return true;
}

/* The kernel names the function after the brace if it has not shown the call. */
static bool take_return(struct tc_text_reading *reading, const struct tc_text_event *event,
			struct tc_slice text)
{
	const struct tc_text_line *line = event->line;
	struct tc_text_symbol symbol;
	struct call *call;
	uint64_t value = 0;

	reading->has_return_values |= find_return_value(text, &value);
	if (reading->is_studying || !(call = call_of(reading, event)))
		return true;
	if (tc_take_text(&text, " /* ") && tc_take_symbol(&text, &symbol) &&
	    tc_slice_first(text) != '=' && tc_text_address_of(reading, &symbol) != call->function) {
		const uint64_t now = TC_MAX(event->place.time, event->cpu->clock);

		*call = (struct call){ tc_text_address_of(reading, &symbol),
				       now - TC_MIN(now, line->duration) };
	}
	add_return(reading, event, call, false, value);
	call->function = 0;
	return true;
}

bool tc_text_take_graph(struct tc_text_reading *reading, const struct tc_text_event *event)
{
	struct tc_slice text = event->line->body;

	if (tc_take_text(&text, "/* ")) {
		if (!tc_take_ending(&text, " */"))
			tc_take_ending(&text, "*/");
		return tc_text_take_comment(reading, event, text);
	}
	if (event->line->depth >= DEEPEST)
		return false;
	return tc_take_text(&text, "}") ? take_return(reading, event, text)
					: take_call(reading, event);
}
