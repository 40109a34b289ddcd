/* The source that samples page faults. The session's clock must be `mono`. */
#pragma once

#include "sources/stack_notes.h"
#include "targets/targets.h"

struct tc_fault_source_options {
	const struct tc_targets *targets; /* lent */
	bool major, minor;
	uint64_t ring_kb; /* for each CPU; 0 is the default */
};

struct tc_source *tc_fault_source_new(const struct tc_fault_source_options *options,
				      struct tc_error *err);
/* Only the faults of the command, and of the processes given here once tracing is on, are noted. */
void tc_fault_source_follow(struct tc_source *source, pid_t pid);
/* Gives each fault its stack, as the plan has it. Call it before the session runs. STACKS is lent.
 */
void tc_fault_source_add_stacks(struct tc_source *source, struct tc_stack_notes *stacks);
