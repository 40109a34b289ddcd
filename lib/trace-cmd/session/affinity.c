#include "session/affinity.h"

#include <fcntl.h>

#include "base/cpus.h"
#include "base/io.h"

#define SET_SIZE sizeof(((struct tc_affinity *)NULL)->original)

/* FILE holds a list such as "1,4-7", or no number at all. Tells whether it names a CPU. */
static bool remove_listed(const char *file, cpu_set_t *set)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	TC_AUTO_FREE char *list = NULL;
	struct tc_cpu_range range;
	struct tc_error ignored;
	bool any = false;

	if (tc_read_file(AT_FDCWD, file, TC_MIB, &text, &ignored))
		return false;
	list = tc_buf_take(&text);
	for (char *rest = list, *word; (word = strsep(&rest, ",\n"));) {
		if (!tc_parse_cpu_range(word, &range))
			continue;
		any = true;
		for (uint32_t cpu = range.first; cpu <= range.last; cpu++)
			CPU_CLR_S(cpu, SET_SIZE, set);
	}
	return any;
}

void tc_affinity_leave_isolated(struct tc_affinity *affinity)
{
	cpu_set_t ordinary[TC_COUNT(affinity->original)], both[TC_COUNT(affinity->original)];
	bool any;

	memset(ordinary, 0xff, SET_SIZE);
	any = remove_listed("/sys/devices/system/cpu/isolated", ordinary);
	any |= remove_listed("/sys/devices/system/cpu/nohz_full", ordinary);
	if (!any || sched_getaffinity(0, SET_SIZE, affinity->original))
		return;
	CPU_AND_S(SET_SIZE, both, ordinary, affinity->original);
	/* Under `taskset ISOLATED trace-cmd record COMMAND`, that CPU is meant for the command. */
	affinity->changed =
		!sched_setaffinity(0, SET_SIZE, CPU_COUNT_S(SET_SIZE, both) ? both : ordinary);
}

int tc_affinity_give_back(const struct tc_affinity *affinity, pid_t child, struct tc_error *err)
{
	if (affinity->changed && sched_setaffinity(child, SET_SIZE, affinity->original))
		return tc_fail_errno(err, "cannot give the command its CPUs");
	return 0;
}
