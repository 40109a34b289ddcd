/* CPUs: those that a user names, and those that are ours to work on. */
#pragma once

#include "base/metadata.h"

struct tc_cpu_range {
	uint32_t first, last;
};

/* Takes "2" or "2-3", and uses up WORD. */
bool tc_parse_cpu_range(char *word, struct tc_cpu_range *range);

/* The CPUs that this process may run on; at least 1. */
unsigned tc_usable_cpus(void);
