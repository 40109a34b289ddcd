/* Has the kernel tell at once that a process may have joined the users or cgroups of the targets.
 */
#pragma once

#include "targets/targets.h"

struct tc_target_watch {
	int processes; /* the process connector, or -1 */
	int cgroups;   /* inotify, or -1 */
};

/* What the kernel refuses stays -1. */
void tc_target_watch_open(struct tc_target_watch *watch, const struct tc_targets *targets);
void tc_target_watch_close(struct tc_target_watch *watch);

/* Appends the processes that have joined, and sets SEARCH if more has changed than it can name. */
int tc_target_watch_read(const struct tc_target_watch *watch, const struct tc_targets *targets,
			 struct tc_pids *joined, bool *search, struct tc_error *err);
