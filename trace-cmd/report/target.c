#include "report/target.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/io.h"

static bool is_standard_output(const char *path)
{
	return !path || strcmp(path, "-") == 0;
}

int target_check_file(const char *path, struct tc_error *err)
{
	struct stat status;

	if (is_standard_output(path))
		return 0;
	if (stat(path, &status) || S_ISREG(status.st_mode))
		return tc_output_check(path, err);
	if (!S_ISDIR(status.st_mode))
		return access(path, W_OK) ? tc_fail_errno(err, "cannot write to %s", path) : 0;
	tc_error_set(err, EISDIR, "cannot write to %s: it is a folder", path);
	return tc_hint(err, "Name a file in it.");
}

int target_open_file(struct target *target, const char *path, struct tc_error *err)
{
	struct stat status;

	if (target_check_file(path, err))
		return -1;
	if (is_standard_output(path)) {
		target->fd = dup(STDOUT_FILENO);
	} else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		target->fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		if (tc_output_open(&target->file, path, err))
			return -1;
		target->fd = dup(target->file.fd);
	}
	return target->fd < 0 ? tc_fail_errno(err, "cannot write to %s", path ? path : "the output")
			      : 0;
}

/* Calls VISIT, if not NULL, for each entry, and gives their number; -1 if it is no folder. */
static long visit_entries(const char *path, int (*visit)(int folder, const char *name, int flags))
{
	DIR *folder = opendir(path);
	long count = 0;

	if (!folder)
		return -1;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		count++;
		if (visit)
			visit(dirfd(folder), entry->d_name, 0);
	}
	closedir(folder);
	return count;
}

/* A link, a mount point or a name that ends in a dot would otherwise be refused only at the end. */
static int try_replacing(const struct target *target, struct tc_error *err)
{
	if (tc_same_file(target->path, "."))
		tc_error_set(err, EBUSY, "cannot replace %s: it is the current folder",
			     target->path);
	else if (rename(target->draft, target->path) || mkdir(target->draft, 0777))
		tc_error_set_errno(err, "cannot replace %s", target->path);
	else
		return 0;
	return tc_hint(err, "Name a new folder with -o.");
}

int target_open_folder(struct target *target, const char *path, struct tc_error *err)
{
	struct stat status;
	const bool exists = lstat(path, &status) == 0;
	size_t size = strlen(path);

	if (!*path)
		return tc_fail(err, ENOENT, "the output's name is empty");
	if (exists && visit_entries(path, NULL) != 0) {
		tc_error_set(err, EEXIST, "%s exists, and is not an empty folder", path);
		return tc_hint(
			err,
			"Name a new folder with -o, so that old tables cannot mix with new ones.");
	}
	while (size > 1 && path[size - 1] == '/')
		size--;
	snprintf(target->draft, sizeof(target->draft), "%.*s.partial-%d", (int)size, path,
		 getpid());
	if (mkdir(target->draft, 0777))
		return tc_fail_errno(err, "cannot create %s", path);
	target->folder = target->draft;
	target->path = path;
	return exists ? try_replacing(target, err) : 0;
}

int target_commit(struct target *target, struct tc_error *err)
{
	if (target->file.fd >= 0)
		return tc_output_commit(&target->file, TC_EXISTING_REPLACE, err);
	if (target->folder && rename(target->folder, target->path))
		return tc_fail_errno(err, "cannot create %s", target->path);
	target->folder = NULL;
	return 0;
}

void target_close(struct target *target)
{
	tc_close(&target->fd);
	tc_output_close(&target->file);
	if (target->folder) {
		visit_entries(target->folder, unlinkat);
		rmdir(target->folder);
	}
}

int target_write(const char *path, const struct tc_buf *text, struct tc_error *err)
{
	TC_AUTO(target_close) struct target target = TARGET_INIT;

	if (tc_buf_check(text, err) || target_open_file(&target, path, err))
		return -1;
	if (tc_write_all(target.fd, text->data, text->size))
		return tc_fail_errno(err, "cannot write to %s", path ? path : "the output");
	return target_commit(&target, err);
}
