/* What is in a trace, and what stands out. Times are in the trace's unit, usually nanoseconds. */
#pragma once

#include "analysis/names.h"
#include "stream/selection.h"

#define TC_WORST_KEPT 10
#define TC_HISTOGRAM_BINS 64

struct tc_incident {
	uint64_t duration, start;
	uint32_t cpu;
	int32_t pid;	  /* that waited, or was interrupted */
	const char *name; /* of an interrupt */
};

struct tc_durations {
	struct tc_tally all;
	/* Bin N counts those from 2^N up to twice that; the first counts 0 too. */
	uint64_t bins[TC_HISTOGRAM_BINS];
	struct tc_incident worst[TC_WORST_KEPT]; /* the longest first; as many as `all` counts */
};

/* One slice of one CPU's time. */
struct tc_timeline_cell {
	uint64_t events, busy;
	uint64_t longest_run; /* within the cell, by `pid` */
	int32_t pid;
	bool lost;
};

struct tc_summary_cpu {
	uint64_t events, busy;
	uint64_t lost, uncounted_losses; /* by the marks in its pages */
	struct tc_timeline_cell *cells;

	/* While reading. */
	uint64_t running_since;
	uint64_t running_seen; /* the time of that task's latest event here */
	int32_t running;
	bool knows_running;
	struct tc_incident interrupts[3];
};

struct tc_summary_task {
	int32_t pid;
	uint64_t events, run_time;

	/* While reading. A start counts only while its `losses` is current, which 0 never is. */
	uint64_t woken, woken_losses;
	uint64_t exited, exited_losses;
	struct tc_node *exit_reason;
};

struct tc_summary {
	const struct tc_trace *trace;
	bool in_nanoseconds;
	uint64_t events, first_time, last_time;
	uint64_t *by_kind; /* by format index; the last counts those with no format */
	struct tc_summary_cpu *cpus;
	uint32_t cpu_count;
	struct tc_map tasks;
	bool has_switches;
	bool lacks_switches; /* a task left a CPU unseen, as in a trace of chosen tasks */
	struct tc_durations wakeups, interrupts, exits;
	/* The root's children, with the reason as note and its exits as order. */
	struct tc_tree exit_reasons;
	struct tc_names names;

	/* The timeline; cell_count is 0 if none was asked for. */
	size_t cell_count;
	uint64_t cell_start, cell_width;
};

/*
 * Reads SELECTION, which has one trace and was made from CRITERIA, into the zeroed OVERVIEW. The
 * timeline gets at most MOST_CELLS over all CPUs. Free it after a failure too.
 */
int tc_summary_read(struct tc_summary *overview, struct tc_selection *selection,
		    const struct tc_criteria *criteria, size_t most_cells, struct tc_error *err);
void tc_summary_free(struct tc_summary *overview);
