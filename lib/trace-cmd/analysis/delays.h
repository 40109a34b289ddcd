/* Finds the worst delays in a trace, or takes the spans that it is given, and explains each. */
#pragma once

#include "analysis/causes.h"

struct tc_delay_options {
	/*
	 * Only tasks and times count. With both a task and a time, that span is explained; without,
	 * they narrow the search.
	 */
	const struct tc_criteria *criteria;
	struct tc_span_ends ends; /* if set, the spans between these are the delays */
	size_t most;
	uint64_t least;	       /* of the time lost */
	size_t most_stretches; /* 0 for TC_MOST_STRETCHES */
	uint64_t task;	       /* not 0: the id of the one task whose span is explained */
};

/* Whether they name spans to explain, so that no search is made. */
bool tc_delays_are_spans(const struct tc_delay_options *options);

struct tc_delay {
	struct tc_machine *machine;
	struct tc_who task;
	uint64_t start, end;
	uint64_t lost; /* what it is ranked by */
	uint64_t explained_until;
	bool outlasts_history;
	struct tc_tree causes;
};

struct tc_delays {
	struct tc_delay_options options;
	struct tc_history history;
	TC_ARRAY(struct tc_delay *) worst; /* the worst first */
	uint64_t threshold;		   /* what a delay must have lost to join them */
	uint64_t longest;		   /* of all that were seen */
	bool has_span, has_task;
};

/* Has the zeroed DELAYS, which must stay in place, observe MODEL. Free it after a failure too. */
int tc_delays_start(struct tc_delays *delays, struct tc_model *model,
		    const struct tc_delay_options *options, struct tc_error *err);
/* Once the model has finished. Fails, with what to do, if the trace cannot answer. */
int tc_delays_finish(struct tc_delays *delays, struct tc_error *err);
void tc_delays_free(struct tc_delays *delays);
