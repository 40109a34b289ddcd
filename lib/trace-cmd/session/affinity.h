/* Keeps a recording's own processes off the CPUs that are isolated or nohz_full. */
#pragma once

#include <sched.h>

#include "base/metadata.h"

struct tc_affinity {
	bool changed;
	cpu_set_t original[TC_MAX_CPUS / CPU_SETSIZE];
};

/* Moves this thread, and so all that it starts later, unless no other CPU is open to it. */
void tc_affinity_leave_isolated(struct tc_affinity *affinity);
/* Gives a child the CPUs that it would have inherited otherwise. */
int tc_affinity_give_back(const struct tc_affinity *affinity, pid_t child, struct tc_error *err);
