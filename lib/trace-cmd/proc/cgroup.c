#include "proc/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>

#include "base/io.h"

static bool has(const char *folder, const char *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	return access(path, F_OK) == 0;
}

int tc_cgroup_find(const char *name, struct tc_strings *folders, struct tc_error *err)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char folder[PATH_MAX];
	bool found = false;

	while (!found && mounts && (mount = getmntent(mounts))) {
		snprintf(folder, sizeof(folder), "%s/%s", mount->mnt_dir, name);
		found = (strcmp(mount->mnt_type, "cgroup2") == 0 ||
			 hasmntopt(mount, "perf_event")) &&
			has(folder, "cgroup.procs");
	}
	if (mounts)
		endmntent(mounts);
	if (found || has(name, "cgroup.procs"))
		return tc_strings_add(folders, found ? folder : name, err);
	tc_error_set(err, ENOENT, "there is no cgroup '%s'", name);
	return tc_hint(err, "Name it as /proc/PID/cgroup does, or give its folder.");
}

int tc_cgroup_path(const char *folder, struct tc_strings *paths, struct tc_error *err)
{
	char whole[PATH_MAX], root[PATH_MAX], *slash;

	if (!realpath(folder, whole))
		return 0;
	/* Every cgroup of that hierarchy has a type, but its root. */
	memcpy(root, whole, sizeof(root));
	while (has(root, "cgroup.type") && (slash = strrchr(root, '/')))
		*slash = '\0';
	return has(root, "cgroup.controllers") ? tc_strings_add(paths, whole + strlen(root), err)
					       : 0;
}

const char *tc_cgroup_of(pid_t pid, struct tc_buf *text)
{
	const char *lines = tc_proc_text(text, "%d/cgroup", pid), *line = strstr(lines, "0::/");

	if (!line || (line > lines && line[-1] != '\n'))
		return NULL;
	text->data[(size_t)(line - lines) + strcspn(line, "\n")] = '\0';
	return line + strlen("0::");
}

FTS *tc_cgroup_walk(char *folder)
{
	return fts_open((char *[]){ folder, NULL },
			FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
}

static int add_members(const char *list, struct tc_pids *processes, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error gone;

	tc_read_file(AT_FDCWD, list, 64 * TC_MIB, &text, &gone);
	return tc_pids_parse(processes, tc_buf_text(&text), err);
}

int tc_cgroup_processes(char *folder, struct tc_pids *processes, struct tc_error *err)
{
	FTS *walk = tc_cgroup_walk(folder);
	const FTSENT *entry;
	int result = 0;

	if (!walk)
		return tc_fail_errno(err, "cannot read %s", folder);
	while (!result && (entry = fts_read(walk)))
		if (strcmp(entry->fts_name, "cgroup.procs") == 0)
			result = add_members(entry->fts_path, processes, err);
	fts_close(walk);
	return result;
}
