/* What changed between two runs. trace-cmd-diff(1) states how a change is told from noise. */
#pragma once

#include "analysis/measures.h"

enum {
	TC_BEFORE,
	TC_AFTER,
	TC_SIDES
};

enum tc_statistic {
	TC_STATISTIC_RATE, /* a sum, for each second */
	TC_STATISTIC_TOTAL,
	TC_STATISTIC_MEAN,
	TC_STATISTIC_MEDIAN,
	TC_STATISTIC_P99,
};

enum tc_outcome {
	TC_CHANGED,
	TC_ALIKE,
	/* The rest were left out. */
	TC_ONLY_BEFORE,
	TC_ONLY_AFTER,
	TC_TOO_FEW,
	TC_LOSSY,
	TC_OTHER_TASKS,
	TC_OTHER_CPUS,
	TC_OTHER_CALLEES,
	TC_OTHER_COUNTER,
	TC_OUTCOMES,
};

/* Times are in nanoseconds. Of a row that was left out, only the members up to `counts` are set. */
struct tc_diff_row {
	enum tc_topic topic;
	const char *name;
	enum tc_outcome outcome;
	uint64_t counts[TC_SIDES];
	enum tc_statistic statistic;
	double values[TC_SIDES];
	double noise;  /* the values may be so far apart by chance */
	double effect; /* the time or the count that it adds to a second, or to the whole run */
};

struct tc_diff {
	/* The caller sets these. */
	const struct tc_measures *runs[TC_SIDES];
	double least_change; /* as a share of the value before */
	bool totals;	     /* each run did the same work, however long it took */

	/* By outcome. Within one, times come before counts, and the largest effect first. */
	TC_ARRAY(struct tc_diff_row) rows;
	size_t outcomes[TC_OUTCOMES];
};

/* Free DIFF after a failure too. */
int tc_diff_compare(struct tc_diff *diff, struct tc_error *err);
void tc_diff_free(struct tc_diff *diff);

/* As a share of the value before; infinite if that is 0. */
double tc_diff_change(const struct tc_diff_row *row);
/* Whether anything was compared; with BESIDE_EVENTS, anything that can be a regression. */
bool tc_diff_has_compared(const struct tc_diff *diff, bool beside_events);
/* Lends the first change in which a time or a CPU counter grew by more than SHARE, or NULL. */
const struct tc_diff_row *tc_diff_regression(const struct tc_diff *diff, double share);
/* What a sum of one side is multiplied by, to be compared. */
double tc_diff_scale(const struct tc_diff *diff, int side);
