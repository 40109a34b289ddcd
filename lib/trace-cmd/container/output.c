#include "container/output.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/signal_guard.h"
#include "container/layout.h"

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

static int check_name(const char *path, struct tc_error *err)
{
	if (*path && strlen(path) < PATH_MAX - SUFFIX_ROOM)
		return 0;
	return tc_fail(err, ENAMETOOLONG, "the output's name is empty or too long");
}

static bool is_written_in_place(const char *path)
{
	struct stat status;

	return (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) ||
	       is_link_to_standard_stream(path);
}

int tc_output_check(const char *path, struct tc_error *err)
{
	char folder[PATH_MAX];

	if (check_name(path, err))
		return -1;
	if (is_written_in_place(path)) {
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

static void begin(struct tc_output *output, const char *path,
		  const struct tc_output_options *options)
{
	struct stat older;

	*output = (struct tc_output){ .draft.fd = -1, .options = *options };
	snprintf(output->path, sizeof(output->path), "%s", path);
	/* Whoever kept the older file private wants the same for what replaces it. */
	if (options->permissions.mode && options->existing != TC_EXISTING_KEEP_OLD &&
	    options->existing != TC_EXISTING_AVOID && stat(path, &older) == 0)
		output->options.permissions.mode &= older.st_mode | S_IRWXU;
}

int tc_output_open(struct tc_output *output, const char *path,
		   const struct tc_output_options *options, struct tc_error *err)
{
	begin(output, path, options);
	if (tc_output_check(path, err))
		return -1;
	if (tc_draft_create_file(&output->draft, path))
		return tc_fail_errno(err, "cannot create %s", path);
	return 0;
}

static bool is_standard_output(const char *path)
{
	return !path || strcmp(path, "-") == 0;
}

int tc_output_check_stream(const char *path, struct tc_error *err)
{
	struct stat status;

	if (is_standard_output(path))
		return 0;
	if (!is_written_in_place(path))
		return tc_output_check(path, err);
	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return access(path, W_OK) ? tc_fail_errno(err, "cannot write to %s", path) : 0;
	tc_error_set(err, EISDIR, "cannot write to %s: it is a folder", path);
	return tc_hint(err, "Name a file in it.");
}

int tc_output_open_stream(struct tc_output *output, const char *path,
			  const struct tc_output_options *options, struct tc_error *err)
{
	const bool standard = is_standard_output(path);

	if (!standard && !is_written_in_place(path))
		return tc_output_open(output, path, options, err);
	begin(output, standard ? "the output" : path, options);
	if (tc_output_check_stream(path, err))
		return -1;
	output->is_published = true;
	output->draft.fd = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
				    : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	return output->draft.fd < 0 ? tc_fail_errno(err, "cannot write to %s", output->path) : 0;
}

static bool is_empty_folder(const char *path)
{
	DIR *folder = opendir(path);
	bool empty = folder;

	for (const struct dirent *entry; empty && (entry = readdir(folder));)
		empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
	if (folder)
		closedir(folder);
	return empty;
}

/* A link, a mount point or a name that ends in a dot would otherwise be refused only at the end. */
static int try_replacing_folder(struct tc_output *output, struct tc_error *err)
{
	TC_AUTO(tc_draft_close) struct tc_draft trial = { .fd = -1 };

	if (!is_empty_folder(output->path)) {
		tc_error_set(err, EEXIST, "%s exists, and is not an empty folder", output->path);
		return tc_hint(
			err,
			"Name a new folder with -o, so that old tables cannot mix with new ones.");
	}
	if (tc_same_file(output->path, "."))
		tc_error_set(err, EBUSY, "cannot replace %s: it is the current folder",
			     output->path);
	else if (tc_draft_create_folder(&trial, output->path) ||
		 tc_draft_complete(&trial, output->path, &output->options.permissions) ||
		 rename(trial.path, output->path))
		tc_error_set_errno(err, "cannot replace %s", output->path);
	else
		return 0;
	return tc_hint(err, "Name a new folder with -o.");
}

int tc_output_open_folder(struct tc_output *output, const char *path,
			  const struct tc_output_options *options, struct tc_error *err)
{
	struct stat status;

	begin(output, path, options);
	if (check_name(path, err))
		return -1;
	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
		output->path[end - 1] = '\0';
	if (lstat(output->path, &status) == 0 && try_replacing_folder(output, err))
		return -1;
	if (tc_draft_create_folder(&output->draft, output->path))
		return tc_fail_errno(err, "cannot create %s", path);
	return 0;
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

/* A file that cannot be read may be one. */
static bool is_trace(const char *path)
{
	char start[TC_MAGIC_SIZE];
	TC_AUTO_CLOSE int fd = -1;
	struct stat status;
	ssize_t size;

	if (lstat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	size = fd < 0 ? -1 : tc_read_all(fd, start, sizeof(start));
	return size < 0 || (size == TC_MAGIC_SIZE && memcmp(start, TC_MAGIC, TC_MAGIC_SIZE) == 0);
}

int tc_spare_trace(const char *path, const struct tc_log *log, struct tc_error *err)
{
	char old[PATH_MAX];

	if (!is_trace(path))
		return 0;
	snprintf(old, sizeof(old), "%s.old", path);
	if (rename_to_free_name(path, old))
		return tc_fail_errno(err, "cannot keep the trace %s as %s", path, old);
	tc_warn(log, "the trace that was in %s is kept as %s", path, old);
	return 0;
}

static int give_name(const char *from, char path[static PATH_MAX],
		     const struct tc_output_options *options, struct tc_error *err)
{
	const enum tc_existing existing = options->existing;

	if (existing == TC_EXISTING_SPARE_TRACE && tc_spare_trace(path, options->log, err))
		return -1;
	if (existing == TC_EXISTING_AVOID      ? rename_to_free_name(from, path)
	    : existing == TC_EXISTING_KEEP_OLD ? rename_keeping_old(from, path)
					       : rename(from, path))
		return tc_fail_errno(err, "cannot create %s", path);
	return 0;
}

int tc_output_publish(struct tc_output *output, struct tc_error *err)
{
	struct tc_draft *draft = &output->draft;
	TC_SIGNAL_GUARD;

	if (output->is_published)
		return 0;
	if (tc_draft_complete(draft, output->path, &output->options.permissions))
		return tc_fail_errno(err, "cannot write %s", output->path);
	if (give_name(draft->path, output->path, &output->options, err))
		return -1;
	output->is_published = true;
	return 0;
}

int tc_output_commit(struct tc_output *output, struct tc_error *err)
{
	if (tc_output_publish(output, err))
		return -1;
	if (close(tc_take_fd(&output->draft.fd)))
		return tc_fail_errno(err, "cannot write %s", output->path);
	return 0;
}

void tc_output_close(struct tc_output *output)
{
	tc_draft_close(&output->draft);
}

static int copy_to(int fd, char path[static PATH_MAX], const struct tc_output_options *options,
		   struct tc_error *err)
{
	TC_AUTO_OUTPUT(output);
	ssize_t copied;

	if (tc_output_open(&output, path, options, err))
		return -1;
	do
		copied = sendfile(output.draft.fd, fd, NULL, TC_GIB);
	while (copied > 0 || (copied < 0 && errno == EINTR));
	if (copied < 0 || fdatasync(output.draft.fd))
		return tc_fail_errno(err, "cannot write %s", path);
	if (tc_output_commit(&output, err))
		return -1;
	memcpy(path, output.path, sizeof(output.path));
	return 0;
}

int tc_output_move(const char *from, char path[static PATH_MAX],
		   const struct tc_output_options *options, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = open(from, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);

	if (fd < 0)
		return tc_fail_errno(err, "cannot open %s", from);
	if (tc_output_check(path, err))
		return -1;
	tc_permissions_apply(&options->permissions, fd);
	if (give_name(from, path, options, err) == 0)
		return 0;
	if (err->code != EXDEV || copy_to(fd, path, options, err))
		return -1;
	unlink(from);
	return 0;
}
