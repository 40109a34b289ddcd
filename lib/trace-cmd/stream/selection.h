/* The part of a stream that a user asked for: filters, tasks, CPUs and a span of time. */
#pragma once

#include "base/cpus.h"
#include "event/filter.h"
#include "stream/stream.h"

#define TC_EVERY_TRACE SIZE_MAX

struct tc_filter_text {
	const char *text; /* EVENTS[:EXPRESSION] */
	bool drop;
	size_t trace; /* its file's index, or TC_EVERY_TRACE */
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

/* STREAM has all its traces, and its walk has not begun. Both must outlive the selection. */
struct tc_selection *tc_selection_new(struct tc_stream *stream, const struct tc_criteria *criteria,
				      struct tc_error *err);
void tc_selection_free(struct tc_selection *selection);

struct tc_stream *tc_selection_stream(const struct tc_selection *selection);
const struct tc_criteria *tc_selection_criteria(const struct tc_selection *selection);
const struct tc_filter *tc_selection_filter(const struct tc_selection *selection,
					    const struct tc_trace *trace);

/*
 * Like tc_stream_next, for a reader that needs no state: what is not selected is dropped as early
 * as can be. Losses on the chosen CPUs always pass, and a kernel stack passes with the event that
 * it belongs to. Names of tasks are followed on the way.
 */
const struct tc_event *tc_selection_next(struct tc_selection *selection);

/*
 * Before the walk: lets it drop the kinds that WANTED refuses. This only saves time, and some may
 * still come. FORMAT is NULL for the records that have none.
 */
void tc_selection_prefer_kinds(struct tc_selection *selection,
			       bool (*wanted)(void *context, const struct tc_format *format),
			       void *context);

/* The rest is for a reader that must see every event, and walks the stream itself. */
enum {
	TC_PASSES_FILTERS = 1, /* those on kinds, fields and interrupt context */
	TC_PASSES_ALL = 2,
};

bool tc_selection_keeps_all(const struct tc_selection *selection);
/* Ask for each item in order, after tc_naming_see. Gives the TC_PASSES_* that hold. */
uint8_t tc_selection_judge(struct tc_selection *selection, const struct tc_event *event);
/* COMM may be NULL. */
bool tc_criteria_want_task(const struct tc_criteria *criteria, int32_t pid,
			   const struct tc_comm *comm);

/* After the walk: warns of each chosen name that no task had, and suggests one. */
void tc_selection_check_names(const struct tc_selection *selection, const struct tc_log *log);
