#include "probe_events/path.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/text.h"
#include "proc/proc.h"

char *tc_program_path(const char *name, struct tc_error *err)
{
	const char *folders = strchr(name, '/') ? NULL : getenv("PATH");
	char *path = realpath(name, NULL);

	if (!path)
		tc_error_set_errno(err, "cannot find the program %s", name);
	while (!path && folders && *folders) {
		const size_t length = strcspn(folders, ":");
		TC_AUTO_BUF struct tc_buf candidate = { 0 };

		tc_buf_printf(&candidate, "%.*s/%s", (int)length, folders, name);
		path = length ? realpath(tc_buf_text(&candidate), NULL) : NULL;
		folders += length + (folders[length] == ':');
	}
	return path;
}

static int path_of(int fd, char path[static PATH_MAX])
{
	const ssize_t size = readlink(tc_proc_path("self/fd/%d", fd).text, path, PATH_MAX - 1);

	path[TC_MAX(size, 0)] = '\0';
	return size < 0 ? -1 : 0;
}

char *tc_program_path_in(pid_t process, const char *name, struct tc_error *err)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	TC_AUTO_CLOSE int root = -1, file = -1;
	TC_AUTO_BUF struct tc_buf path = { 0 };
	char outer[PATH_MAX], whole[PATH_MAX];

	root = open(tc_proc_path_in_root(&path, process, ""), O_PATH | O_CLOEXEC);
	if (root >= 0)
		file = (int)syscall(SYS_openat2, root, name, &how, sizeof(how));
	if (file < 0 || path_of(root, outer) || path_of(file, whole)) {
		tc_error_set_errno(err, "cannot find %s in the file system of process %d", name,
				   process);
		if (err->code == ENOSYS)
			tc_error_set_hint(err, "Before Linux 5.6, give -x a path under %s instead.",
					  tc_buf_text(&path));
		return NULL;
	}
	/* The kernel names both from the same place, which for a chroot lies further out. */
	tc_buf_add_text(&path,
			whole + (outer[1] && tc_starts_with(whole, outer) ? strlen(outer) : 0));
	return tc_buf_check(&path, err) ? NULL : tc_buf_take(&path);
}
