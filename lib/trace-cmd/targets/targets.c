#include "targets/targets.h"

#include <pwd.h>

#include "base/text.h"
#include "proc/cgroup.h"

void tc_targets_free(struct tc_targets *targets)
{
	tc_pids_free(&targets->processes);
	tc_pids_free(&targets->threads);
	tc_pids_free(&targets->left_out);
	tc_pids_free(&targets->hosts);
	free(targets->users.items);
	tc_strings_free(&targets->cgroups);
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

static bool is_of_users(const struct tc_targets *targets, pid_t pid)
{
	const uid_t user = tc_proc_user_of(pid);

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
		if (targets->everyone || is_of_users(targets, all->items[i]))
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

int tc_targets_find_new(struct tc_targets *targets, struct tc_pids *found, struct tc_error *err)
{
	struct tc_map before = targets->known;
	TC_AUTO_PIDS struct tc_pids all = { 0 };
	int result = list_all(targets, &all, err);

	targets->known = (struct tc_map){ 0 };
	for (size_t i = 0; i < all.count && !result; i++) {
		const pid_t pid = all.items[i];

		if (tc_pids_contain(&targets->left_out, pid) ||
		    tc_map_get(&targets->known, (uint32_t)pid))
			continue;
		if (!tc_map_put(&targets->known, (uint32_t)pid, targets))
			result = tc_fail_memory(err);
		else if (!tc_map_get(&before, (uint32_t)pid))
			result = tc_pids_add(found, pid, err);
	}
	tc_map_free(&before, NULL);
	return result;
}

int tc_targets_in_kernel(const struct tc_tracefs *fs, const char *instance, struct tc_pids *tasks,
			 struct tc_error *err)
{
	TC_AUTO_FREE char *list = tc_tracefs_get(fs, instance, "set_event_pid", err);

	return list ? tc_pids_parse(tasks, list, err) : -1;
}
