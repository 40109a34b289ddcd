#include "container/output.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/io.h"

#define MAX_ATTEMPTS 1000000
/* Leaves room for the suffixes of drafts, spools and numbered names. */
#define SUFFIX_ROOM 64

/* Such as /dev/stdout, which taking its name would replace for the whole machine. */
static bool is_link_to_standard_stream(const char *path)
{
	struct stat link, target, stream;

	if (lstat(path, &link) || !S_ISLNK(link.st_mode) || stat(path, &target))
		return false;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &stream) == 0 && stream.st_dev == target.st_dev &&
		    stream.st_ino == target.st_ino)
			return true;
	return false;
}

int tc_output_check(const char *path, struct tc_error *err)
{
	char folder[PATH_MAX];
	struct stat status;

	if (!*path || strlen(path) >= PATH_MAX - SUFFIX_ROOM)
		return tc_fail(err, ENAMETOOLONG, "the output's name is empty or too long");
	if ((stat(path, &status) == 0 && !S_ISREG(status.st_mode)) ||
	    is_link_to_standard_stream(path)) {
		tc_error_set(err, EINVAL, "cannot write a trace to %s: it is not a regular file",
			     path);
		return tc_hint(err, "Name a file with -o.");
	}
	snprintf(folder, sizeof(folder), "%s", path);
	if (path[strlen(path) - 1] == '/')
		errno = EISDIR;
	else if (faccessat(AT_FDCWD, dirname(folder), W_OK | X_OK, AT_EACCESS) == 0)
		return 0;
	tc_error_set_errno(err, "cannot create %s", path);
	return tc_hint(err, "Name a file in a folder that you may write to, with -o.");
}

bool tc_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

int tc_output_open(struct tc_output *output, const char *path, struct tc_error *err)
{
	output->fd = -1;
	output->draft[0] = '\0';
	if (tc_output_check(path, err))
		return -1;
	snprintf(output->path, sizeof(output->path), "%s", path);
	/* Unlike mkstemp, this lets the umask set the mode. */
	do {
		snprintf(output->draft, sizeof(output->draft), "%s.part-%06x", path,
			 (unsigned)(tc_monotonic_ns() & 0xffffff));
		output->fd = open(output->draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	} while (output->fd < 0 && errno == EEXIST);
	if (output->fd >= 0)
		return 0;
	output->draft[0] = '\0';
	return tc_fail_errno(err, "cannot create %s", path);
}

/* These return -1 with errno set. */
static int rename_if_free(const char *from, const char *to)
{
	if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
		return 0;
	/* Network file systems do not know the flag. */
	if (errno != EINVAL || link(from, to))
		return -1;
	return unlink(from);
}

static int rename_to_free_name(const char *from, char path[static PATH_MAX])
{
	const char *slash = strrchr(path, '/'), *dot = strrchr(slash ? slash : path, '.');
	const int stem =
		(int)(dot && strcmp(dot, ".dat") == 0 ? (size_t)(dot - path) : strlen(path));
	char name[PATH_MAX];

	snprintf(name, sizeof(name), "%s", path);
	for (unsigned number = 1; rename_if_free(from, name); number++) {
		if (errno != EEXIST || number == MAX_ATTEMPTS)
			return -1;
		snprintf(name, sizeof(name), "%.*s.%u%s", stem, path, number, path + stem);
	}
	memcpy(path, name, sizeof(name));
	return 0;
}

static int rename_keeping_old(const char *from, const char *path)
{
	char old[PATH_MAX];
	int cause;

	/* This also finds out that FROM is on another file system, before anything has moved. */
	if (rename_if_free(from, path) == 0)
		return 0;
	if (errno == EXDEV)
		return -1;
	snprintf(old, sizeof(old), "%s.old", path);
	if (rename(path, old) && errno != ENOENT)
		return -1;
	if (rename(from, path) == 0)
		return 0;
	cause = errno;
	rename(old, path);
	errno = cause;
	return -1;
}

static int give_name(const char *from, char path[static PATH_MAX], enum tc_existing existing,
		     struct tc_error *err)
{
	const int result = existing == TC_EXISTING_AVOID      ? rename_to_free_name(from, path)
			   : existing == TC_EXISTING_KEEP_OLD ? rename_keeping_old(from, path)
							      : rename(from, path);

	return result ? tc_fail_errno(err, "cannot create %s", path) : 0;
}

int tc_output_commit(struct tc_output *output, enum tc_existing existing, struct tc_error *err)
{
	struct stat status;

	/* Whoever kept the older file private wants the same for what replaces it. */
	if (existing == TC_EXISTING_REPLACE && stat(output->path, &status) == 0)
		fchmod(output->fd, status.st_mode & 0777);
	/* A network file system may report a failed write only now. */
	if (close(tc_take_fd(&output->fd)))
		return tc_fail_errno(err, "cannot write %s", output->path);
	if (give_name(output->draft, output->path, existing, err))
		return -1;
	output->draft[0] = '\0';
	return 0;
}

void tc_output_close(struct tc_output *output)
{
	tc_close(&output->fd);
	if (output->draft[0])
		unlink(output->draft);
	output->draft[0] = '\0';
}

static int move_by_copying(const char *from, char path[static PATH_MAX], enum tc_existing existing,
			   struct tc_error *err)
{
	TC_AUTO(tc_output_close) struct tc_output output = { .fd = -1 };
	TC_AUTO_CLOSE int fd = open(from, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
	ssize_t copied;

	if (fd < 0)
		return tc_fail_errno(err, "cannot open %s", from);
	if (tc_output_open(&output, path, err))
		return -1;
	do
		copied = sendfile(output.fd, fd, NULL, TC_GIB);
	while (copied > 0 || (copied < 0 && errno == EINTR));
	if (copied < 0 || fdatasync(output.fd))
		return tc_fail_errno(err, "cannot write %s", path);
	if (tc_output_commit(&output, existing, err))
		return -1;
	memcpy(path, output.path, sizeof(output.path));
	unlink(from);
	return 0;
}

int tc_output_move(const char *from, char path[static PATH_MAX], enum tc_existing existing,
		   struct tc_error *err)
{
	if (tc_output_check(path, err))
		return -1;
	if (give_name(from, path, existing, err) == 0)
		return 0;
	return err->code == EXDEV ? move_by_copying(from, path, existing, err) : -1;
}
