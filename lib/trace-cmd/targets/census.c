#include "targets/census.h"

#include <linux/sched.h>

enum reason {
	IN_CGROUP = 1,
	OF_USER = 2,
	NAMED = 4, /* or the descendant of one that is */
};

struct task {
	pid_t pid;
	unsigned reasons;
	uint8_t bits;
	char name[16];
};

void tc_census_free(struct tc_census *census)
{
	tc_map_free(&census->tasks, free);
	free(census->crossings.items);
}

static void set_reason(struct task *task, enum reason reason, bool holds)
{
	task->reasons = holds ? task->reasons | reason : task->reasons & ~(unsigned)reason;
}

static bool is_member(const struct tc_census *census, const struct task *task)
{
	return task->reasons && !tc_pids_contain(&census->targets->left_out, task->pid);
}

static int list_crossing(struct tc_census *census, pid_t tid, const struct task *task,
			 uint64_t time, struct tc_error *err)
{
	struct tc_crossing *crossing;

	if (!census->lists_crossings)
		return 0;
	crossing = TC_PUSH(&census->crossings);
	if (!crossing)
		return tc_fail_memory(err);
	*crossing =
		(struct tc_crossing){ time, task->pid, tid, is_member(census, task), task->bits };
	memcpy(crossing->name, task->name, sizeof(task->name));
	return 0;
}

/* TIME 0 is before the trace. */
static int enter(struct tc_census *census, pid_t tid, const struct task *task, uint64_t time,
		 struct tc_error *err)
{
	return tc_roster_set(census->roster, tid, is_member(census, task), time) && time
		       ? list_crossing(census, tid, task, time, err)
		       : 0;
}

static int survey_process(struct tc_census *census, pid_t pid, bool is_named, uint64_t time,
			  struct tc_error *err)
{
	const struct tc_targets *targets = census->targets;
	TC_AUTO_PIDS struct tc_pids threads = { 0 };
	struct task found = { pid };
	struct tc_proc_task seen;

	set_reason(&found, NAMED, is_named);
	set_reason(&found, IN_CGROUP, tc_targets_have_cgroup_of(targets, pid) > 0);
	set_reason(&found, OF_USER, tc_targets_have_user(targets, tc_proc_user_of(pid)));
	if (tc_proc_threads_of(pid, &threads, err))
		return -1;
	for (size_t i = 0; i < threads.count; i++) {
		struct task *task;

		if (!tc_proc_task(threads.items[i], &seen))
			continue;
		task = tc_map_obtain(&census->tasks, (uint32_t)threads.items[i], sizeof(*task));
		if (!task)
			return tc_fail_memory(err);
		*task = found;
		task->bits = seen.bits;
		memcpy(task->name, seen.name, sizeof(task->name));
		if (enter(census, threads.items[i], task, time, err))
			return -1;
	}
	return 0;
}

int tc_census_survey(struct tc_census *census, uint64_t time, struct tc_error *err)
{
	const struct tc_targets *targets = census->targets;
	TC_AUTO_PIDS struct tc_pids all = { 0 };
	struct tc_map before = census->tasks;
	int result = tc_proc_list(&all, err, ".");

	census->tasks = (struct tc_map){ 0 };
	for (size_t i = 0; i < all.count && !result; i++) {
		const pid_t pid = all.items[i];
		const struct task *known = tc_map_get(&before, (uint32_t)pid);

		result = survey_process(census, pid,
					(known && known->reasons & NAMED) ||
						tc_pids_contain(&targets->processes, pid) ||
						tc_pids_contain(&targets->hosts, pid),
					time, err);
	}
	tc_map_free(&before, free);
	return result;
}

static int take_birth(struct tc_census *census, const struct tc_task_news *news,
		      struct tc_error *err)
{
	const struct task *parent = tc_map_get(&census->tasks, (uint32_t)news->other);
	const bool no_inherit = census->targets->no_inherit;
	struct task *child;

	if (!parent)
		return survey_process(census, news->tid, false, news->time, err);
	child = tc_map_obtain(&census->tasks, (uint32_t)news->tid, sizeof(*child));
	if (!child)
		return tc_fail_memory(err);
	*child = *parent;
	if (!(news->clone_flags & CLONE_THREAD))
		child->pid = news->tid;
	if (news->clone_flags & CLONE_INTO_CGROUP)
		set_reason(child, IN_CGROUP, news->is_inside);
	if (no_inherit)
		set_reason(child, NAMED, false);
	tc_roster_set(census->roster, news->tid, is_member(census, child), news->time);
	return is_member(census, child) != (is_member(census, parent) && !no_inherit)
		       ? list_crossing(census, news->tid, child, news->time, err)
		       : 0;
}

/* A thread that calls exec takes the id of its leader, which has ended. */
static int take_exec(struct tc_census *census, const struct tc_task_news *news,
		     struct tc_error *err)
{
	struct task *task = tc_map_remove(&census->tasks, (uint32_t)news->other);

	if (!task)
		return 0;
	free(tc_map_remove(&census->tasks, (uint32_t)news->tid));
	task->bits = news->bits;
	if (tc_map_put(&census->tasks, (uint32_t)news->tid, task))
		return enter(census, news->tid, task, news->time, err);
	free(task);
	return tc_fail_memory(err);
}

static int take_move(struct tc_census *census, const struct tc_task_news *news,
		     struct tc_error *err)
{
	for (size_t i = 0; i < census->tasks.capacity; i++) {
		const pid_t tid = (pid_t)census->tasks.slots[i].key;
		struct task *task = census->tasks.slots[i].value;

		if (!task || (tid != news->tid && task->pid != news->tid))
			continue;
		set_reason(task, IN_CGROUP, news->is_inside);
		if (enter(census, tid, task, news->time, err))
			return -1;
	}
	return 0;
}

int tc_census_take(struct tc_census *census, const struct tc_task_news *news, struct tc_error *err)
{
	struct task *task = tc_map_get(&census->tasks, (uint32_t)news->tid);

	switch (news->kind) {
	case TC_NEWS_BIRTH:
		return take_birth(census, news, err);
	case TC_NEWS_EXEC:
		return take_exec(census, news, err);
	case TC_NEWS_CGROUP:
		return take_move(census, news, err);
	case TC_NEWS_USER:
		if (task)
			set_reason(task, OF_USER, news->is_inside);
		return task ? enter(census, news->tid, task, news->time, err) : 0;
	case TC_NEWS_NAME:
		if (task)
			memcpy(task->name, news->name, sizeof(task->name));
		return 0;
	default:
		/* It stays on the roster for its last events, until its id is used again. */
		free(tc_map_remove(&census->tasks, (uint32_t)news->tid));
		return 0;
	}
}
