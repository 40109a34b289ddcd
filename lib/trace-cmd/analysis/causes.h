/*
 * Splits a span of a task's time by its causes. Under a sleep lies what the waker did meanwhile,
 * and so on. Equal causes are merged, and at each level the parts add up to the whole.
 */
#pragma once

#include "analysis/history.h"

/* Chains of wakers are cut at this depth, and trees at this size; what is cut off is unknown. */
#define TC_DEEPEST_CAUSE 16
#define TC_MOST_CAUSES 20000

enum tc_cause_state {
	TC_CAUSE_UNKNOWN,
	TC_CAUSE_RUNNING,
	TC_CAUSE_INTERRUPTED,
	TC_CAUSE_RUNNABLE,
	TC_CAUSE_SLEEPING,
	TC_CAUSE_BLOCKED,
	TC_CAUSE_STOLEN,
	TC_CAUSE_STATES,
};

/* The note of each node in a tree of causes. The node's tally has its time. */
struct tc_cause {
	enum tc_cause_state state;
	struct tc_machine *machine; /* of the task whose time it is */
	struct tc_who by;	    /* who had the CPU, or did the waking */
	struct tc_machine *by_machine;
	const char *name; /* of the interrupt or exit; with `via`, of the timer, device or work */
	enum tc_via via;
	bool before_asking; /* `by` had not yet armed, issued or queued what `via` says */
	bool late, maybe_late, in_transit; /* as in a stretch */
	bool in_host;			   /* interrupted by the handling of an exit */
	bool throttled;
	const char *call;
	uint32_t cpu; /* where it was held up, or TC_NO_CPU */

	/* Of its longest piece. */
	const struct tc_node *stack;
	int priority, by_priority;
	bool for_lock;
};

static inline const struct tc_cause *tc_cause_of(const struct tc_node *node)
{
	return node->note;
}

const char *tc_cause_state_name(enum tc_cause_state state);

/* Adds the time of the task with this id, from FROM to TO, to CAUSES. */
void tc_causes_add(struct tc_tree *causes, const struct tc_history *history,
		   struct tc_machine *machine, uint64_t task_id, uint64_t from, uint64_t to);
/* After the last of those: puts the largest first at each level. */
void tc_causes_finish(struct tc_tree *causes);
void tc_causes_free(struct tc_tree *causes);
