/* How many threads are worth starting. */
#pragma once

#include <sched.h>

#include "base/metadata.h"

/* The CPUs that this process may run on; at least 1. */
static inline unsigned tc_usable_cpus(void)
{
	cpu_set_t sets[TC_MAX_CPUS / CPU_SETSIZE];

	return sched_getaffinity(0, sizeof(sets), sets) ? 1
							: (unsigned)CPU_COUNT_S(sizeof(sets), sets);
}
