/* What the files of the text importer share. It goes through the text twice: see pairs.h. */
#pragma once

#include "import/builder.h"
#include "import/text/line.h"

/* The ids of the tracer's own events are these plus 1. Other events' ids follow. */
enum tc_tracer_event {
	TC_TRACER_FUNCTION,
	TC_TRACER_KERNEL_STACK,
	TC_TRACER_USER_STACK,
	TC_TRACER_PRINT,
	TC_TRACER_GRAPH_ENTRY,
	TC_TRACER_GRAPH_EXIT,
	TC_TRACER_EVENTS,
};

#define TC_MOST_TEXT_KINDS 8192
#define TC_MOST_TEXT_FRAMES 1024

/* One CPU of one instance. */
struct tc_text_cpu {
	uint64_t stamp; /* the latest time that a line gave */
	uint64_t clock; /* the time of its latest event */
	/* For a function graph that has no column of tasks, or none of flags. */
	int32_t pid, first_pid;
	bool has_first_pid, has_switched, in_interrupt;
};

/* An event, once its line has been placed. */
struct tc_text_event {
	const struct tc_text_line *line;
	struct tc_text_cpu *cpu;
	struct tc_import_place place;
	struct tc_common_fields common;
};

/* A stack, whose frames come on the lines that follow. */
struct tc_text_stack {
	bool is_open;
	enum tc_tracer_event kind;
	struct tc_import_place place;
	struct tc_common_fields common;
	int32_t tgid;
	size_t count;
	uint64_t frames[TC_MOST_TEXT_FRAMES];
};

struct tc_text_reading {
	struct tc_import *import;
	bool is_studying;	 /* the first pass, which stores nothing */
	bool has_bare_functions; /* the function tracer's, so a lone word is a call */
	bool has_return_values;
	uint64_t calls_with_arguments;

	const struct tc_format *tracer_formats[TC_TRACER_EVENTS];
	struct tc_map kinds_by_hash;
	TC_ARRAY(struct tc_text_kind *) kinds;
	struct tc_map call_stacks; /* by instance and task */
	struct tc_text_stack stack;
};

/* Functions that take an event or a line return false if they do not understand it. */

/* events.c. BODY is what follows the time. */
bool tc_text_take_event(struct tc_text_reading *reading, const struct tc_text_event *event,
			struct tc_slice body);
/* The same for the text of a comment in a function graph. */
bool tc_text_take_comment(struct tc_text_reading *reading, const struct tc_text_event *event,
			  struct tc_slice text);
/* Between the passes. */
void tc_text_define_kinds(struct tc_text_reading *reading);
void tc_text_free_kinds(struct tc_text_reading *reading);

/* tracer.c: functions, stacks and markers. */
void tc_text_add_tracer_event(struct tc_text_reading *reading, enum tc_tracer_event kind,
			      struct tc_import_place place, struct tc_common_fields common,
			      const struct tc_field_value *values);
uint64_t tc_text_address_of(struct tc_text_reading *reading, const struct tc_text_symbol *symbol);
/* Passes over "(ARGUMENTS)" after a function's name, if TEXT starts with them. */
bool tc_text_take_arguments(struct tc_text_reading *reading, struct tc_slice *text);
bool tc_text_take_function(struct tc_text_reading *reading, const struct tc_text_event *event,
			   struct tc_slice text, bool may_lack_parent);
void tc_text_add_marker(struct tc_text_reading *reading, const struct tc_text_event *event,
			const struct tc_text_symbol *writer, struct tc_slice text);
void tc_text_open_stack(struct tc_text_reading *reading, const struct tc_text_event *event,
			enum tc_tracer_event kind);
bool tc_text_take_frame(struct tc_text_reading *reading, struct tc_slice text);
void tc_text_close_stack(struct tc_text_reading *reading);

/* graph.c */
bool tc_text_take_graph(struct tc_text_reading *reading, const struct tc_text_event *event);
void tc_text_free_call_stacks(struct tc_text_reading *reading);
