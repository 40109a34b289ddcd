#include "targets/targets.h"

#include <pwd.h>

#include "base/text.h"
#include "proc/cgroup.h"
#include "targets/task_list.h"

void tc_targets_free(struct tc_targets *targets)
{
	tc_pids_free(&targets->processes);
	tc_pids_free(&targets->threads);
	tc_pids_free(&targets->left_out);
	tc_pids_free(&targets->hosts);
	free(targets->users.items);
	tc_strings_free(&targets->cgroups);
	tc_strings_free(&targets->cgroup_paths);
	tc_map_free(&targets->known, NULL);
}

int tc_targets_add_user(struct tc_targets *targets, const char *user, struct tc_error *err)
{
	const struct passwd *entry = getpwnam(user);
	uint64_t number = 0;
	uid_t *place;

	if (!entry && (!tc_parse_unsigned(user, 10, &number) || number >= UINT32_MAX))
		return tc_fail(err, EINVAL, "there is no user '%s'", user);
	place = TC_PUSH(&targets->users);
	if (!place)
		return tc_fail_memory(err);
	*place = entry ? entry->pw_uid : (uid_t)number;
	return 0;
}

int tc_targets_add_cgroup(struct tc_targets *targets, const char *name, struct tc_error *err)
{
	if (tc_cgroup_find(name, &targets->cgroups, err))
		return -1;
	return tc_cgroup_path(targets->cgroups.items[targets->cgroups.count - 1],
			      &targets->cgroup_paths, err);
}

bool tc_targets_have_cgroup(const struct tc_targets *targets, const char *path, size_t size)
{
	for (size_t i = 0; i < targets->cgroup_paths.count; i++) {
		const char *own = targets->cgroup_paths.items[i];
		const size_t length = strlen(own);

		if (size >= length && memcmp(path, own, length) == 0 &&
		    (size == length || path[length] == '/'))
			return true;
	}
	return false;
}

int tc_targets_have_cgroup_of(const struct tc_targets *targets, pid_t pid)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	const char *path;

	if (!targets->cgroup_paths.count)
		return 0;
	path = tc_cgroup_of(pid, &text);
	return path ? tc_targets_have_cgroup(targets, path, strlen(path)) : -1;
}

static int process_of(pid_t task, pid_t *process, struct tc_error *err)
{
	*process = tc_proc_process_of(task);
	return *process > 0 ? 0 : tc_fail(err, ESRCH, "there is no process or thread %d", task);
}

int tc_targets_check(struct tc_targets *targets, struct tc_error *err)
{
	pid_t host;

	for (size_t i = 0; i < targets->processes.count; i++)
		if (process_of(targets->processes.items[i], &targets->processes.items[i], err))
			return -1;
	for (size_t i = 0; i < targets->threads.count; i++)
		if (process_of(targets->threads.items[i], &host, err) ||
		    (!tc_pids_contain(&targets->processes, host) &&
		     tc_pids_add(&targets->hosts, host, err)))
			return -1;
	return 0;
}

bool tc_targets_show(const struct tc_targets *targets, pid_t pid, pid_t tid)
{
	if (tc_pids_contain(&targets->left_out, pid))
		return false;
	return !tc_pids_contain(&targets->hosts, pid) || tc_pids_contain(&targets->threads, tid);
}

bool tc_targets_have_user(const struct tc_targets *targets, uid_t user)
{
	for (size_t i = 0; i < targets->users.count; i++)
		if (targets->users.items[i] == user)
			return true;
	return false;
}

static int list_all(const struct tc_targets *targets, struct tc_pids *all, struct tc_error *err)
{
	size_t kept = 0;

	if ((targets->everyone || targets->users.count) && tc_proc_list(all, err, "."))
		return -1;
	for (size_t i = 0; i < all->count; i++)
		if (targets->everyone ||
		    tc_targets_have_user(targets, tc_proc_user_of(all->items[i])))
			all->items[kept++] = all->items[i];
	all->count = kept;
	for (size_t i = 0; i < targets->cgroups.count; i++)
		if (tc_cgroup_processes(targets->cgroups.items[i], all, err))
			return -1;
	for (size_t i = 0; i < targets->processes.count; i++)
		if (tc_pids_add(all, targets->processes.items[i], err))
			return -1;
	for (size_t i = 0; i < targets->hosts.count; i++)
		if (tc_pids_add(all, targets->hosts.items[i], err))
			return -1;
	return 0;
}

int tc_targets_add_known(struct tc_targets *targets, const struct tc_pids *processes,
			 struct tc_pids *found, struct tc_error *err)
{
	for (size_t i = 0; i < processes->count; i++) {
		const pid_t pid = processes->items[i];

		if (tc_map_get(&targets->known, (uint32_t)pid) ||
		    tc_pids_contain(&targets->left_out, pid))
			continue;
		if (!tc_map_put(&targets->known, (uint32_t)pid, targets))
			return tc_fail_memory(err);
		if (tc_pids_add(found, pid, err))
			return -1;
	}
	return 0;
}

int tc_targets_known(const struct tc_targets *targets, struct tc_pids *processes,
		     struct tc_error *err)
{
	for (size_t i = 0; i < targets->known.capacity; i++)
		if (targets->known.slots[i].value &&
		    tc_pids_add(processes, (pid_t)targets->known.slots[i].key, err))
			return -1;
	return 0;
}

int tc_targets_search(struct tc_targets *targets, struct tc_pids *found, struct tc_pids *gone,
		      struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids all = { 0 }, before = { 0 };

	if (list_all(targets, &all, err) || tc_targets_known(targets, &before, err) ||
	    tc_pids_subtract(&before, &all, err))
		return -1;
	for (size_t i = 0; i < before.count; i++)
		tc_map_remove(&targets->known, (uint32_t)before.items[i]);
	return tc_pids_add_all(gone, &before, err)
		       ? -1
		       : tc_targets_add_known(targets, &all, found, err);
}

int tc_targets_in_kernel(const struct tc_tracefs *fs, const char *instance, struct tc_pids *tasks,
			 struct tc_error *err)
{
	const struct tc_task_list list = { fs, instance };
	TC_AUTO_PIDS struct tc_pids untraced = { 0 };

	if (tc_task_list_read(&list, TC_TRACED_TASKS, tasks, err) ||
	    tc_task_list_read(&list, TC_UNTRACED_TASKS, &untraced, err))
		return -1;
	return tc_pids_subtract(tasks, &untraced, err);
}
