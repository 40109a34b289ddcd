/* What sched_switch's prev_state means. Its bits have moved over time, so the format is asked. */
#pragma once

#include "event/format.h"

enum tc_state {
	TC_STATE_UNKNOWN,
	TC_STATE_RUNNING,
	TC_STATE_RUNNABLE,
	TC_STATE_SLEEPING,
	TC_STATE_BLOCKED,   /* in an uninterruptible sleep */
	TC_STATE_DISPLACED, /* an idle task, while its CPU has work */
	TC_STATE_DEAD,
};

struct tc_task_states {
	char letters[64]; /* by bit; 0 for one that has none */
	uint64_t named, blocked, idle, dead;
};

/* FORMAT may be NULL. What it leaves unnamed is as from Linux 4.14 on, if the rest is too. */
struct tc_task_states tc_task_states_of(const struct tc_format *format);

static inline enum tc_state tc_task_state(const struct tc_task_states *states, uint64_t prev_state)
{
	/* A bit beyond the named ones says that the task was preempted. */
	if (!(prev_state & states->named))
		return TC_STATE_RUNNABLE;
	if (prev_state & states->dead)
		return TC_STATE_DEAD;
	return prev_state & states->blocked && !(prev_state & states->idle) ? TC_STATE_BLOCKED
									    : TC_STATE_SLEEPING;
}

/* Appends it as the kernel prints it, such as "D" or "R+". */
void tc_task_state_print(const struct tc_task_states *states, uint64_t prev_state,
			 struct tc_buf *out);
