/*
 * The system-call view: an observer of the model that makes the lines of `trace`. It looks at
 * nothing but the trace, so a live one and its replay read the same.
 */
#pragma once

#include "stream/stream.h"
#include "syscalls/selection.h"

#define TC_DEFAULT_STRING_SIZE 32
#define TC_MOST_STRING_SIZE 512

enum {
	TC_MAJOR_FAULTS = 1,
	TC_MINOR_FAULTS = 2,
};

/* The zero value shows every call and fault, one a line. */
struct tc_view_options {
	/* Where it names no calls or no CPUs, the recording's own choice holds. */
	struct tc_call_selection selection;
	enum tc_abi abi; /* the kernel's, and that of the tasks that tell none */
	bool no_calls;
	unsigned faults; /* 0: all that the trace has */
	bool only_failures;
	uint64_t least_duration;
	uint64_t max_lines;
	uint16_t max_stack; /* 0: all the frames that the trace has */

	bool full_time;
	bool no_comm;
	bool show_cpu;
	bool full_addresses;

	bool limits_strings; /* to `string_size`, where the trace has more */
	size_t string_size;

	bool no_lines;
	bool summary;
	bool summary_by_errno;
	bool summary_of_all; /* one table, not one for each thread */
	bool runtime;
	bool statistics;
};

struct tc_view;

/* STREAM has one trace. The first four must outlive the view, which appends its lines to OUT. */
struct tc_view *tc_view_new(struct tc_stream *stream, const struct tc_view_options *options,
			    struct tc_buf *out, const struct tc_log *log, struct tc_error *err);
void tc_view_free(struct tc_view *view);

/* The buffer that has the calls; NULL until one was seen. */
const struct tc_trace_buffer *tc_view_buffer(const struct tc_view *view);

/* Takes events until OUT holds ENOUGH bytes. False if the stream has no more now, or it is full. */
bool tc_view_read(struct tc_view *view, size_t enough);
/* Whether `max_lines` have been made. */
bool tc_view_has_all_lines(const struct tc_view *view);

struct tc_view_totals {
	uint64_t events; /* entries, exits, faults and selected events, shown or not */
	uint64_t lost;
	bool lost_unknown;    /* more were lost than that */
	unsigned fault_kinds; /* that were met, shown or not */
	bool has_runtimes;
};

/* Adds the calls that have not returned, and the summaries. Fails if memory ran out on the way. */
int tc_view_end(struct tc_view *view, struct tc_view_totals *totals, struct tc_error *err);
