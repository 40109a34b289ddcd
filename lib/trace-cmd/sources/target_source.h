/* The source that gives the kernel the tasks of --cgroup, and the whole families of -P with -c. */
#pragma once

#include "session/source.h"

/* Adds nothing if the plan needs none of that. */
int tc_target_sources_add(struct tc_sources *sources, const struct tc_plan *plan,
			  struct tc_error *err);
