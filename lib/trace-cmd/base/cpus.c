#include "base/cpus.h"

#include <sched.h>

#include "base/text.h"

bool tc_parse_cpu_range(char *word, struct tc_cpu_range *range)
{
	const char *from = strsep(&word, "-");
	uint64_t first, last;

	if (!tc_parse_unsigned(from, 10, &first) ||
	    !tc_parse_unsigned(word ? word : from, 10, &last) || first > last ||
	    last >= TC_MAX_CPUS)
		return false;
	*range = (struct tc_cpu_range){ (uint32_t)first, (uint32_t)last };
	return true;
}

unsigned tc_usable_cpus(void)
{
	cpu_set_t sets[TC_MAX_CPUS / CPU_SETSIZE];

	if (sched_getaffinity(0, sizeof(sets), sets))
		return 1;
	return (unsigned)CPU_COUNT_S(sizeof(sets), sets);
}
