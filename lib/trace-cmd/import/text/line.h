/* One line of a text trace, taken apart as far as that needs no other line. */
#pragma once

#include "import/text/slice.h"
#include "synthetic/encoder.h"

enum tc_text_line_kind {
	TC_TEXT_UNKNOWN,
	TC_TEXT_NOTHING,     /* a blank line, a comment or a ruler */
	TC_TEXT_HEADING,     /* a trace begins. `body` is its tracer, if it says */
	TC_TEXT_CPU_COUNT,   /* `number` is the count, `lost` the events that were overwritten */
	TC_TEXT_CPU_STARTED, /* what `cpu` had before was overwritten */
	TC_TEXT_LOSS,	     /* `lost` on `cpu`, or -1 if it is not known how many */
	TC_TEXT_EVENT,	     /* `body` is what follows the time */
	TC_TEXT_FRAME,	     /* `body` is one caller, of the stack that began above */
	TC_TEXT_GRAPH,	     /* `body` is a call, a return or a comment */
	TC_TEXT_GRAPH_TASK,  /* `cpu` goes on with `comm`; `number` is the pid that it had */
	TC_TEXT_GRAPH_IRQ,   /* `cpu` enters an interrupt if `number` is 1, or leaves one */
};

struct tc_text_line {
	enum tc_text_line_kind kind;
	struct tc_slice instance; /* empty unless the line names one */
	struct tc_slice comm, earlier_comm;
	struct tc_common_fields common;
	int32_t tgid; /* 0 if it is not given */
	uint32_t cpu;
	uint64_t time; /* in nanoseconds, unless `in_ticks` */
	bool has_pid, has_flags, has_time, in_ticks;
	bool is_exact; /* the time is given to the nanosecond */
	struct tc_slice body;
	uint64_t number;
	int64_t lost;

	/* Of the function graph. */
	uint32_t depth;
	uint64_t duration;
	bool has_duration;
};

/* TEXT has no newline, and may have a log's prefixes. */
void tc_text_line_parse(struct tc_slice text, struct tc_text_line *line);

/* Takes the duration column and the indentation from the start of `body`. */
bool tc_text_take_graph_margin(struct tc_text_line *line);
