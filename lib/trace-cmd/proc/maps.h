/* The mappings of a process, from /proc/PID/maps. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct tc_proc_mapping {
	uint64_t start, size, offset;
	uint64_t inode; /* 0 for memory that has no file */
	bool executable;
	const char *path; /* or a name such as "[heap]", or "" */
};

/* Calls TAKE for each, by address. There are none if the process has ended. */
void tc_proc_mappings(pid_t pid, void (*take)(void *context, const struct tc_proc_mapping *mapping),
		      void *context);
