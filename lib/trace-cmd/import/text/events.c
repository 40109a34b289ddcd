/* Finds out which event the text after the time is, and stores it with its fields. */
#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "import/text/layouts.h"
#include "import/text/pairs.h"
#include "import/text/reading.h"

#define LONGEST_NAME 127
#define MOST_LAYOUTS 8
/* The text does not say which system an event belongs to. */
#define UNKNOWN_SYSTEM "text"
/* For what some tracers print with no name before it. */
#define UNNAMED "unnamed"
#define MARKER "tracing_mark_write"

struct tc_text_kind {
	char name[LONGEST_NAME + 1];
	struct tc_text_kind *next; /* of those with the same hash */
	struct tc_text_layouts layouts;
	uint64_t fits[MOST_LAYOUTS]; /* the lines for which each layout is the first to fit */
	const struct tc_text_layout *layout; /* the one chosen; NULL if it has `pairs` instead */
	struct tc_text_pairs pairs;
	const struct tc_format *format;
};

void tc_text_free_kinds(struct tc_text_reading *reading)
{
	for (size_t i = 0; i < reading->kinds.count; i++) {
		tc_text_layouts_free(&reading->kinds.items[i]->layouts);
		tc_text_pairs_free(&reading->kinds.items[i]->pairs);
		free(reading->kinds.items[i]);
	}
	free(reading->kinds.items);
	tc_map_free(&reading->kinds_by_hash, NULL);
}

static struct tc_text_kind *add_kind(struct tc_text_reading *reading, struct tc_slice name,
				     uint64_t hash)
{
	struct tc_text_kind *kind = calloc(1, sizeof(*kind));
	struct tc_text_kind **slot = kind ? TC_PUSH(&reading->kinds) : NULL;

	if (!slot) {
		free(kind);
		tc_import_check_memory(reading->import, false);
		return NULL;
	}
	*slot = kind;
	memcpy(kind->name, name.at, tc_slice_size(name));
	kind->next = tc_map_get(&reading->kinds_by_hash, hash);
	kind->pairs.of_system_call = tc_take_text(&name, "sys_enter_");
	return tc_import_check_memory(reading->import,
				      tc_map_put(&reading->kinds_by_hash, hash, kind) &&
					      tc_text_layouts_find(&kind->layouts, kind->name))
		       ? kind
		       : NULL;
}

static struct tc_text_kind *kind_named(struct tc_text_reading *reading, struct tc_slice name)
{
	const uint64_t hash = tc_hash(0, name.at, tc_slice_size(name));
	struct tc_text_kind *kind = tc_map_get(&reading->kinds_by_hash, hash);

	while (kind && !tc_slice_is(name, kind->name))
		kind = kind->next;
	if (kind || !reading->is_studying || tc_slice_size(name) > LONGEST_NAME ||
	    reading->kinds.count == TC_MOST_TEXT_KINDS)
		return kind;
	return add_kind(reading, name, hash);
}

static void study(struct tc_text_reading *reading, struct tc_text_kind *kind, struct tc_slice body)
{
	struct tc_layout_values values;

	for (size_t i = 0; i < TC_MIN(kind->layouts.count, MOST_LAYOUTS); i++) {
		if (tc_text_layout_match(kind->layouts.items[i], body, NULL, &values)) {
			kind->fits[i]++;
			return;
		}
	}
	tc_import_check_memory(reading->import, tc_text_pairs_study(&kind->pairs, body));
}

/* An analysis would read a state that is only text as 0, which means "runnable". */
static bool misleads(const struct tc_format *format)
{
	const struct tc_field *state = format ? tc_format_field(format, "prev_state") : NULL;

	return state && state->is_string && strcmp(format->name, "sched_switch") == 0;
}

void tc_text_define_kinds(struct tc_text_reading *reading)
{
	unsigned bases = 0;

	for (size_t i = 0; i < reading->kinds.count; i++)
		bases |= reading->kinds.items[i]->pairs.bases;
	for (size_t i = 0; i < reading->kinds.count; i++) {
		struct tc_text_kind *kind = reading->kinds.items[i];
		const uint16_t id = (uint16_t)(TC_TRACER_EVENTS + 1 + i);
		const bool is_call = kind->pairs.of_system_call ||
				     strncmp(kind->name, "sys_exit_", strlen("sys_exit_")) == 0;
		uint64_t most = 0;

		for (size_t j = 0; j < MOST_LAYOUTS; j++) {
			if (kind->fits[j] > most) {
				most = kind->fits[j];
				kind->layout = kind->layouts.items[j];
			}
		}
		kind->format = kind->layout
				       ? tc_text_layout_define(kind->layout, kind->name, id,
							       reading->import)
				       : tc_text_pairs_define(&kind->pairs, bases,
							      is_call ? "syscalls" : UNKNOWN_SYSTEM,
							      kind->name, id, reading->import);
		if (misleads(kind->format))
			kind->format = NULL;
	}
}

static bool take_named(struct tc_text_reading *reading, const struct tc_text_event *event,
		       struct tc_slice name, struct tc_slice body)
{
	struct tc_text_kind *kind = kind_named(reading, name);
	struct tc_field_value pairs[TC_MOST_PAIRS + 1];
	struct tc_layout_values values;

	if (kind && reading->is_studying) {
		study(reading, kind, body);
		return true;
	}
	if (!kind || !kind->format)
		return false;
	if (!kind->layout)
		tc_text_pairs_read(&kind->pairs, body, pairs);
	else if (!tc_text_layout_match(kind->layout, body, &reading->import->stand_ins, &values))
		return false;
	tc_import_add(reading->import, event->place, kind->format, event->common,
		      kind->layout ? values.items : pairs);
	return true;
}

/* "sys_openat(dfd: ffffff9c, ...)" and "sys_openat -> 0x3" */
static bool take_system_call(struct tc_text_reading *reading, const struct tc_text_event *event,
			     struct tc_slice text)
{
	char name[LONGEST_NAME + 1], result[32];
	struct tc_slice call;
	uint64_t value;
	bool is_entry;
	int size;

	if (!tc_take_text(&text, "sys_"))
		return false;
	call = tc_slice_head(tc_take_word(&text), LONGEST_NAME / 2);
	is_entry = tc_take_text(&text, "(") && tc_take_ending(&text, ")");
	if (!is_entry) {
		if (!tc_take_text(&text, " -> ") || !tc_take_hex(&text, &value))
			return false;
		size = snprintf(result, sizeof(result), "ret=%" PRId64, (int64_t)value);
		text = (struct tc_slice){ result, result + size };
	}
	size = snprintf(name, sizeof(name), "sys_%s_%.*s", is_entry ? "enter" : "exit",
			(int)tc_slice_size(call), call.at);
	return take_named(reading, event, (struct tc_slice){ name, name + size }, text);
}

static bool take_stack(struct tc_text_reading *reading, const struct tc_text_event *event,
		       struct tc_slice text)
{
	const bool is_user = tc_slice_is(text, "<user stack trace>");

	if (!is_user && !tc_slice_is(text, "<stack trace>"))
		return false;
	tc_text_open_stack(reading, event, is_user ? TC_TRACER_USER_STACK : TC_TRACER_KERNEL_STACK);
	return true;
}

/* "NAME: ". A marker's name is a function's, and may have an offset. */
static bool take_name(struct tc_slice *text, struct tc_text_symbol *symbol, struct tc_slice *name)
{
	struct tc_slice rest = *text;

	if (!tc_take_symbol(&rest, symbol) || !tc_take_text(&rest, ":") ||
	    (rest.at != rest.end && !tc_take_text(&rest, " ")))
		return false;
	*name = (struct tc_slice){ text->at, text->at + symbol->place.name_size };
	*text = rest;
	return true;
}

/* The tracer's own events, under the names that report gives them. */
static bool take_reported(struct tc_text_reading *reading, const struct tc_text_event *event,
			  struct tc_slice name, struct tc_slice text, bool *is_understood)
{
	const bool is_user_stack = tc_slice_is(name, "user_stack");
	struct tc_text_symbol writer;

	if (tc_slice_is(name, "function")) {
		*is_understood = tc_text_take_function(reading, event, text, true);
	} else if (tc_slice_is(name, "funcgraph_entry") || tc_slice_is(name, "funcgraph_exit")) {
		struct tc_text_line line = *event->line;
		struct tc_text_event call = *event;

		line.body = text;
		call.line = &line;
		*is_understood = tc_text_take_graph_margin(&line) &&
				 tc_slice_first(line.body) != '/' &&
				 tc_text_take_graph(reading, &call);
	} else if (is_user_stack || tc_slice_is(name, "kernel_stack") ||
		   tc_slice_is(name, "call_chain")) {
		tc_text_open_stack(reading, event,
				   is_user_stack ? TC_TRACER_USER_STACK : TC_TRACER_KERNEL_STACK);
		tc_skip_blanks(&text);
		*is_understood = !tc_take_text(&text, "=> ") || tc_text_take_frame(reading, text);
	} else if (tc_slice_is(name, "print")) {
		if ((*is_understood = take_name(&text, &writer, &name)))
			tc_text_add_marker(reading, event, &writer, text);
	} else {
		return false;
	}
	return true;
}

/* The column of report --ts-diff. */
static void skip_time_delta(struct tc_slice *text)
{
	struct tc_slice rest = *text;
	uint64_t delta;

	if (tc_take_text(&rest, "(+") && tc_take_signed(&rest, &delta) && tc_take_text(&rest, ")"))
		*text = rest;
	tc_skip_blanks(text);
}

bool tc_text_take_event(struct tc_text_reading *reading, const struct tc_text_event *event,
			struct tc_slice body)
{
	static const char unnamed[] = UNNAMED;
	struct tc_text_symbol symbol;
	struct tc_slice name, text = body;
	bool is_understood;

	skip_time_delta(&text);
	if (!take_name(&text, &symbol, &name))
		return take_stack(reading, event, text) || take_system_call(reading, event, text) ||
		       tc_text_take_function(reading, event, text, reading->has_bare_functions) ||
		       (text.at != text.end &&
			take_named(reading, event,
				   (struct tc_slice){ unnamed, unnamed + strlen(unnamed) }, body));
	/* A kernel that hides its symbols gives an address for a name. */
	if (tc_slice_is(name, MARKER) || name.at == name.end) {
		tc_text_add_marker(reading, event, &symbol, text);
		return true;
	}
	tc_skip_blanks(&text);
	if (take_reported(reading, event, name, text, &is_understood))
		return is_understood;
	return take_named(reading, event, name, text);
}

/* A marker's comment has no name before it, so one that looks like an event is taken for one. */
bool tc_text_take_comment(struct tc_text_reading *reading, const struct tc_text_event *event,
			  struct tc_slice text)
{
	struct tc_text_symbol symbol;
	struct tc_slice name, rest = text;

	if (take_stack(reading, event, text) || take_system_call(reading, event, text))
		return true;
	if (take_name(&rest, &symbol, &name))
		return tc_text_take_event(reading, event, text);
	symbol = (struct tc_text_symbol){ { "?", .name_size = 1 } };
	tc_text_add_marker(reading, event, &symbol, text);
	return true;
}
