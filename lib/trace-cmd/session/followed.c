#include "session/followed.h"

#include "targets/targets.h"

static bool any_is_running(const pid_t *pids, size_t count)
{
	struct tc_proc_task task;

	/* Pid 0 is the idle task. */
	for (size_t i = 0; i < count; i++)
		if (!pids[i] || (tc_proc_task(pids[i], &task) && !task.ended))
			return true;
	return false;
}

static bool has_running_descendant(const struct tc_tracefs *fs,
				   const struct tc_instance_plan *instance)
{
	TC_AUTO_PIDS struct tc_pids tasks = { 0 };
	struct tc_error ignored;

	if (instance->children && instance->pids.count)
		tc_targets_in_kernel(fs, instance->name, &tasks, &ignored);
	return any_is_running(tasks.items, tasks.count);
}

bool tc_followed_any(const struct tc_plan *plan)
{
	for (size_t i = 0; i < plan->instances.count; i++)
		if (plan->instances.items[i].pids.count)
			return true;
	return false;
}

bool tc_followed_alive(const struct tc_tracefs *fs, const struct tc_plan *plan)
{
	for (size_t i = 0; i < plan->instances.count; i++) {
		const struct tc_instance_plan *instance = &plan->instances.items[i];

		if (any_is_running(instance->pids.items, instance->pids.count) ||
		    has_running_descendant(fs, instance))
			return true;
	}
	return false;
}
