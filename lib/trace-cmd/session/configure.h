/* What `start` and `set` do: put a plan into the kernel, and leave it there. */
#pragma once

#include "session/command.h"
#include "session/plan.h"

/*
 * Applies all of the plan, or none of it. Its command, if it has one, then runs as COMMAND, which
 * starts zeroed. The signals of session/signals.h stay blocked afterwards.
 */
int tc_configure(const struct tc_plan *plan, struct tc_command *command, const struct tc_log *log,
		 struct tc_error *err);
