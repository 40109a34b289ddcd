/* Call stacks with their weights, as a flame graph shows them. */
#pragma once

#include "model/model.h"

enum tc_flame_weight {
	TC_FLAME_AUTO,	  /* the first that the trace has of graph, on-CPU and stacks */
	TC_FLAME_GRAPH,	  /* nanoseconds in each function, by the function_graph tracer */
	TC_FLAME_STACKS,  /* the number of stack traces */
	TC_FLAME_OFF_CPU, /* nanoseconds switched out, under the stack of each sched_switch */
	TC_FLAME_ON_CPU,  /* the periods of CPU samples */
	TC_FLAME_WALL, /* nanoseconds off a CPU, and those on one as the samples share them out */
	TC_FLAME_WEIGHTS,
};

/* The zero value is the default. */
struct tc_flame_request {
	enum tc_flame_weight weight;
	bool everything; /* idle kernel threads, ourselves and the tracer's frames too */
};

/*
 * Below `root` come files, if there are several, then tasks by name, then frames from the
 * outermost; children are in name order. A node's note is its name, tally.count its own weight, and
 * tally.total that with all above it.
 */
struct tc_flame {
	enum tc_flame_weight weight;
	const char *unit; /* of the weights; the model lends it */
	struct tc_node *root;
	struct tc_tree tree;
};

/* Runs MODEL, which lends the names, into the zeroed FLAME. Free it after a failure too. */
int tc_flame_read(struct tc_flame *flame, struct tc_model *model, struct tc_flame_request request,
		  struct tc_error *err);
void tc_flame_free(struct tc_flame *flame);

/* Sorts all below NODE, and sets each total from the own weights. Gives NODE's. */
uint64_t tc_flame_sum_up(struct tc_node *node);
