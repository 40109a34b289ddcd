/* The pairs of events that the kernel's own subsystems give, and those that a user names. */
#pragma once

#include "model/model.h"

/* Each comment says what the key is, and what the open pair's `value`. */
enum tc_known_pair {
	TC_PAIR_SOFTIRQ_WAIT, /* from the first raise to the entry: the vector */
	TC_PAIR_WORK_WAIT,    /* from queueing to the start: the item; its function */
	TC_PAIR_WORK,	      /* from the start to the end: the same */
	TC_PAIR_BLOCK,	      /* from issue to completion: sector and device; the device */
	TC_PAIR_LOCK,	      /* of contention: the lock's address; its flags */
	TC_PAIR_HRTIMER,      /* from arming to expiry: the timer; its latest expiry time */
	TC_PAIR_TIMER,	      /* the same, of the timer wheel: the timer; its function */
	TC_PAIR_SPAN,	      /* a user's: the field named, if any */
};

/* Has the observer in SLOT told of this kind. Does nothing if the trace lacks a format for it. */
int tc_machine_follow(struct tc_machine *machine, enum tc_known_pair kind, int slot,
		      struct tc_error *err);

/*
 * Each end is [SYSTEM:]EVENT[.FIELD], or else text that a marker holds; "marker:" before it forces
 * the latter. Ends with fields match by their values, and ends without match within a task.
 */
struct tc_span_ends {
	const char *begin, *end;
	bool across_tasks; /* any task's end closes the latest begin */
};

/* For every machine that has both ends; it fails if none has. ENDS must outlive the model. */
int tc_model_follow_spans(struct tc_model *model, const struct tc_span_ends *ends, int slot,
			  struct tc_error *err);
/* Sets the error for a trace in which no span was found, and returns -1. */
int tc_fail_no_span(const struct tc_span_ends *ends, struct tc_error *err);
