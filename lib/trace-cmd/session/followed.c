#include "session/followed.h"

#include <stdio.h>

#include "base/io.h"
#include "base/text.h"

typedef bool visitor(pid_t pid, void *context);

/*
 * Stops at the first task for which VISIT is true. The kernel itself keeps the list of descendants.
 */
static bool visit_tasks(const struct tc_tracefs *fs, const struct tc_instance_plan *instance,
			visitor *visit, void *context)
{
	TC_AUTO(tc_strings_free) struct tc_strings words = { 0 };
	struct tc_error ignored;
	uint64_t pid;

	for (size_t i = 0; i < instance->pids.count; i++)
		if (visit(instance->pids.items[i], context))
			return true;
	if (!instance->children || !instance->pids.count)
		return false;
	tc_tracefs_get_words(fs, instance->name, "set_event_pid", &words, &ignored);
	for (size_t i = 0; i < words.count; i++)
		if (tc_parse_unsigned(words.items[i], 10, &pid) && visit((pid_t)pid, context))
			return true;
	return false;
}

static bool is_running(pid_t pid, TC_UNUSED void *context)
{
	TC_AUTO_BUF struct tc_buf stat = { 0 };
	struct tc_error ignored;
	const char *name_end;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	if (pid == 0) /* the idle task */
		return true;
	if (tc_read_file(AT_FDCWD, path, 64 * TC_KIB, &stat, &ignored))
		return false;
	name_end = strrchr(tc_buf_text(&stat), ')');
	return name_end && !tc_starts_with(name_end, ") Z") && !tc_starts_with(name_end, ") X");
}

static bool read_map(pid_t pid, void *maps)
{
	tc_maps_read(maps, pid);
	return false;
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
	for (size_t i = 0; i < plan->instances.count; i++)
		if (visit_tasks(fs, &plan->instances.items[i], is_running, NULL))
			return true;
	return false;
}

void tc_followed_read_maps(const struct tc_tracefs *fs, const struct tc_plan *plan,
			   struct tc_maps *maps)
{
	for (size_t i = 0; i < plan->instances.count; i++)
		if (plan->instances.items[i].proc_map)
			visit_tasks(fs, &plan->instances.items[i], read_map, maps);
}
