/* The kernel probes that tell what a system call's registers only point to. */
#pragma once

#include "kernel/journal.h"
#include "trace/plan.h"

/*
 * Defines those that the selected calls need, and adds them to the plan. What is not to be had is
 * a warning. Call it before the instance is made, so that they outlast it: when a probe is removed,
 * the kernel empties every buffer that used it, at two grace periods each time.
 */
int probes_add(struct tc_journal *journal, struct trace_plan *plan,
	       const struct tc_call_selection *selection, const struct tc_log *log,
	       struct tc_error *err);
