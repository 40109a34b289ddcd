/* The part of a stream that a user asked for: filters, tasks, CPUs and a span of time. */
#pragma once

#include "base/cpus.h"
#include "event/filter.h"
#include "stream/stream.h"

#define TC_EVERY_TRACE SIZE_MAX

struct tc_filter_text {
	const char *text; /* EVENTS[:EXPRESSION] */
	bool drop;
	size_t trace; /* its index, or TC_EVERY_TRACE */
};

/* An event must pass every kind of criterion that is given. The zero value keeps everything. */
struct tc_criteria {
	TC_ARRAY(struct tc_filter_text) filters;
	TC_ARRAY(struct tc_cpu_range) cpus;
	/* Events by these tasks, and those that name one in a field `pid` or `next_pid`. */
	TC_ARRAY(int32_t) pids;
	struct tc_strings comms;
	bool no_hard_interrupts, no_soft_interrupts;
	bool has_from, has_to;
	uint64_t from, to;
};

void tc_criteria_free(struct tc_criteria *criteria);
bool tc_criteria_want_cpu(const struct tc_criteria *criteria, uint32_t cpu);

struct tc_selection;

/* Narrows STREAM, whose files are all added and whose walk has not begun. Both must outlive it. */
struct tc_selection *tc_selection_new(struct tc_stream *stream, const struct tc_criteria *criteria,
				      struct tc_error *err);
void tc_selection_free(struct tc_selection *selection);

struct tc_stream *tc_selection_stream(const struct tc_selection *selection);
const struct tc_filter *tc_selection_filter(const struct tc_selection *selection,
					    const struct tc_trace *trace);

/*
 * Like tc_stream_next. Losses on the chosen CPUs always pass, and a kernel stack passes with the
 * event that it belongs to. Task names that events reveal are added to their catalog on the way.
 */
const struct tc_event *tc_selection_next(struct tc_selection *selection);
/* As tc_stream_next_many. */
size_t tc_selection_next_many(struct tc_selection *selection, struct tc_event *events, size_t most);
