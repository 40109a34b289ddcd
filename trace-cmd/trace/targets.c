#include "trace/targets.h"

#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <mntent.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/text.h"

void targets_free(struct targets *targets)
{
	pids_free(&targets->processes);
	pids_free(&targets->threads);
	pids_free(&targets->left_out);
	pids_free(&targets->hosts);
	free(targets->users.items);
	tc_strings_free(&targets->cgroups);
	tc_map_free(&targets->known, NULL);
}

int targets_add_user(struct targets *targets, const char *user, struct tc_error *err)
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

static bool is_cgroup(const char *folder)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/cgroup.procs", folder);
	return access(path, F_OK) == 0;
}

int targets_add_cgroup(struct targets *targets, const char *name, struct tc_error *err)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char folder[PATH_MAX];
	bool found = false;

	while (!found && mounts && (mount = getmntent(mounts))) {
		snprintf(folder, sizeof(folder), "%s/%s", mount->mnt_dir, name);
		found = (strcmp(mount->mnt_type, "cgroup2") == 0 ||
			 hasmntopt(mount, "perf_event")) &&
			is_cgroup(folder);
	}
	if (mounts)
		endmntent(mounts);
	if (found || is_cgroup(name))
		return tc_strings_add(&targets->cgroups, found ? folder : name, err);
	tc_error_set(err, ENOENT, "there is no cgroup '%s'", name);
	return tc_hint(err, "Name it as /proc/PID/cgroup does, or give its folder.");
}

static int process_of(pid_t task, pid_t *process, struct tc_error *err)
{
	*process = proc_process_of(task);
	return *process > 0 ? 0 : tc_fail(err, ESRCH, "there is no process or thread %d", task);
}

int targets_check(struct targets *targets, struct tc_error *err)
{
	pid_t host;

	for (size_t i = 0; i < targets->processes.count; i++)
		if (process_of(targets->processes.items[i], &targets->processes.items[i], err))
			return -1;
	for (size_t i = 0; i < targets->threads.count; i++)
		if (process_of(targets->threads.items[i], &host, err) ||
		    (!pids_contain(&targets->processes, host) &&
		     pids_add(&targets->hosts, host, err)))
			return -1;
	return 0;
}

bool targets_show(const struct targets *targets, pid_t pid, pid_t tid)
{
	if (pids_contain(&targets->left_out, pid))
		return false;
	return !pids_contain(&targets->hosts, pid) || pids_contain(&targets->threads, tid);
}

static int add_members(const char *list, struct pids *all, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error gone;
	char *end;
	long pid;

	tc_read_file(AT_FDCWD, list, 64 * TC_MIB, &text, &gone);
	for (const char *at = tc_buf_text(&text); (pid = strtol(at, &end, 10)), end > at; at = end)
		if (pid > 0 && pids_add(all, (pid_t)pid, err))
			return -1;
	return 0;
}

static int add_cgroup_tree(char *folder, struct pids *all, struct tc_error *err)
{
	FTS *walk = fts_open((char *[]){ folder, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	const FTSENT *entry;
	int result = 0;

	if (!walk)
		return tc_fail_errno(err, "cannot read %s", folder);
	while (!result && (entry = fts_read(walk)))
		if (strcmp(entry->fts_name, "cgroup.procs") == 0)
			result = add_members(entry->fts_path, all, err);
	fts_close(walk);
	return result;
}

static bool is_of_users(const struct targets *targets, pid_t pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	if (stat(path, &status))
		return false;
	for (size_t i = 0; i < targets->users.count; i++)
		if (targets->users.items[i] == status.st_uid)
			return true;
	return false;
}

static int list_all(const struct targets *targets, struct pids *all, struct tc_error *err)
{
	size_t kept = 0;

	if ((targets->everyone || targets->users.count) && proc_list(all, err, "."))
		return -1;
	for (size_t i = 0; i < all->count; i++)
		if (targets->everyone || is_of_users(targets, all->items[i]))
			all->items[kept++] = all->items[i];
	all->count = kept;
	for (size_t i = 0; i < targets->cgroups.count; i++)
		if (add_cgroup_tree(targets->cgroups.items[i], all, err))
			return -1;
	for (size_t i = 0; i < targets->processes.count; i++)
		if (pids_add(all, targets->processes.items[i], err))
			return -1;
	for (size_t i = 0; i < targets->hosts.count; i++)
		if (pids_add(all, targets->hosts.items[i], err))
			return -1;
	return 0;
}

int targets_find_new(struct targets *targets, struct pids *found, struct tc_error *err)
{
	struct tc_map before = targets->known;
	AUTO_PIDS struct pids all = { 0 };
	int result = list_all(targets, &all, err);

	targets->known = (struct tc_map){ 0 };
	for (size_t i = 0; i < all.count && !result; i++) {
		const pid_t pid = all.items[i];

		if (pids_contain(&targets->left_out, pid) ||
		    tc_map_get(&targets->known, (uint32_t)pid))
			continue;
		if (!tc_map_put(&targets->known, (uint32_t)pid, targets))
			result = tc_fail_memory(err);
		else if (!tc_map_get(&before, (uint32_t)pid))
			result = pids_add(found, pid, err);
	}
	tc_map_free(&before, NULL);
	return result;
}
