#include "kernel/journal_file.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/io.h"
#include "base/privilege.h"
#include "kernel/journal.h"

#define MAGIC "trace-cmd journal"
#define VERSION "1"
#define SUFFIX ".journal"
/* How long the recorders of a killed process get to drain the buffer and let go of its journal. */
#define ORPHAN_WAIT_NS (10 * TC_NS_PER_SECOND)
#define ORPHAN_POLL_US 10000

static int read_boot_id(struct tc_buf *id, struct tc_error *err)
{
	return tc_read_file(AT_FDCWD, "/proc/sys/kernel/random/boot_id", 64, id, err);
}

/* A journal says what to write to the kernel, so nobody else may be able to plant one. */
static int open_private_folder(const char *path, struct tc_error *err)
{
	TC_AUTO_CLOSE int dir = -1;
	struct stat status;

	if (mkdir(path, 0700) == 0 || errno == EEXIST)
		dir = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (dir < 0 || fstat(dir, &status))
		return tc_fail_errno(err, "cannot use %s for the undo journal", path);
	if (status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)))
		return tc_take_fd(&dir);
	tc_error_set(err, EPERM, "others can write to %s, where the undo journal goes", path);
	return tc_hint(err, "Remove that folder; trace-cmd will make a private one.");
}

static bool is_writable_folder(const char *path)
{
	return faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) == 0;
}

/* NULL if there is nowhere to write. */
static const char *folder_path(const char *stand_in, struct tc_buf *path)
{
	if (stand_in)
		tc_buf_printf(path, "%s/journal", stand_in);
	else if (geteuid() == 0 && is_writable_folder("/run/"))
		tc_buf_add_text(path, "/run/trace-cmd");
	else if (is_writable_folder("/dev/shm/"))
		tc_buf_printf(path, "/dev/shm/trace-cmd-%u", geteuid());
	else if (is_writable_folder("/tmp/"))
		tc_buf_printf(path, "/tmp/trace-cmd-%u", geteuid());
	else
		return NULL;
	return tc_buf_text(path);
}

static bool is_abandoned(const struct tc_journal_file *file)
{
	const uint64_t deadline = tc_monotonic_ns() + ORPHAN_WAIT_NS;
	const pid_t owner = (pid_t)strtol(strchrnul(file->owner, ' '), NULL, 10);

	while (flock(file->fd, LOCK_EX | LOCK_NB)) {
		if (owner <= 0 || kill(owner, 0) == 0 || errno != ESRCH ||
		    tc_monotonic_ns() > deadline)
			return false;
		usleep(ORPHAN_POLL_US);
	}
	return true;
}

/* A last step that was cut short is dropped: the change that it announces was never made. */
static int parse_steps(struct tc_journal_file *file, struct tc_cursor *cursor, struct tc_error *err)
{
	for (;;) {
		struct tc_step step = { .offset = cursor->at }, *added;

		step.kind = tc_cursor_u8(cursor);
		step.instance = tc_cursor_string(cursor);
		step.file = tc_cursor_string(cursor);
		step.text = tc_cursor_string(cursor);
		if (cursor->overrun)
			return 0;
		added = TC_PUSH(&file->steps);
		if (!added)
			return tc_fail_memory(err);
		*added = step;
	}
}

static int read_bytes(struct tc_journal_file *file, struct tc_error *err)
{
	const off_t size = lseek(file->fd, 0, SEEK_END);
	ssize_t count = -1;

	if (size >= 0 && tc_buf_reserve(&file->bytes, (size_t)size))
		count = tc_pread_all(file->fd, file->bytes.data, (size_t)size, 0);
	if (count < 0)
		return tc_fail_errno(err, "cannot read the undo journal %s", file->name);
	file->bytes.size = (size_t)count;
	return 0;
}

int tc_journal_file_read(struct tc_journal_file *file, struct tc_error *err)
{
	const char *magic, *version, *boot_id;
	struct tc_cursor cursor;

	if (read_bytes(file, err))
		return -1;
	cursor = tc_cursor(file->bytes.data, file->bytes.size, false);
	magic = tc_cursor_string(&cursor);
	version = tc_cursor_string(&cursor);
	if (!cursor.overrun && (strcmp(magic, MAGIC) != 0 || strcmp(version, VERSION) != 0)) {
		tc_error_set(err, EINVAL, "the undo journal %s is not of version " VERSION,
			     file->name);
		return tc_hint(err, "Run 'trace-cmd recover' of the release that wrote it.");
	}
	boot_id = tc_cursor_string(&cursor);
	file->owner = tc_cursor_string(&cursor);
	file->boot_id = cursor.overrun ? NULL : boot_id;
	return parse_steps(file, &cursor, err);
}

void tc_journal_file_close(struct tc_journal_file *file)
{
	tc_close(&file->fd);
	tc_buf_free(&file->bytes);
	free(file->steps.items);
}

static int load(const struct tc_journal_folder *folder, const char *boot_id,
		struct tc_journal_file *file, struct tc_error *err)
{
	file->fd = openat(folder->dir, file->name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	if (file->fd < 0)
		return tc_fail_errno(err, "cannot open the undo journal %s", file->name);
	if (tc_journal_file_read(file, err))
		return -1;
	if (file->boot_id && strcmp(file->boot_id, boot_id) == 0)
		file->abandoned = is_abandoned(file);
	else
		tc_journal_file_remove(folder, file);
	return 0;
}

static int is_journal(const struct dirent *entry)
{
	const char *suffix = strrchr(entry->d_name, '.');

	return suffix && strcmp(suffix, SUFFIX) == 0;
}

bool tc_journal_any(void)
{
	const char *stand_in = secure_getenv(TC_TRACING_DIR_VARIABLE);
	TC_AUTO_BUF struct tc_buf path = { 0 };
	TC_PRIVILEGED;
	const char *folder = folder_path(stand_in && *stand_in ? stand_in : NULL, &path);
	DIR *dir = folder ? opendir(folder) : NULL;
	bool found = false;

	if (!dir)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(dir));)
		found = is_journal(entry);
	closedir(dir);
	return found;
}

static int load_all(struct tc_journal_folder *folder, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf boot_id = { 0 };
	TC_AUTO_FREE struct dirent **entries = NULL;
	int count = scandirat(folder->dir, ".", &entries, is_journal, alphasort);
	int result = count < 0 ? tc_fail_errno(err, "cannot list the undo journals")
			       : read_boot_id(&boot_id, err);

	while (count-- > 0) {
		TC_AUTO_FREE struct dirent *entry = entries[count];
		struct tc_journal_file *file = result ? NULL : TC_PUSH(&folder->files);

		if (file) {
			snprintf(file->name, sizeof(file->name), "%s", entry->d_name);
			result = load(folder, tc_buf_text(&boot_id), file, err);
		} else if (!result) {
			result = tc_fail_memory(err);
		}
	}
	return result;
}

int tc_journal_folder_open(struct tc_journal_folder *folder, const struct tc_tracefs *fs,
			   struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };
	TC_PRIVILEGED;

	if (!folder_path(fs->stand_in ? fs->path : NULL, &path))
		return 0;
	folder->dir = open_private_folder(tc_buf_text(&path), err);
	if (folder->dir < 0)
		return -1;
	if (TEMP_FAILURE_RETRY(flock(folder->dir, LOCK_EX)))
		return tc_fail_errno(err, "cannot lock the folder of undo journals");
	return load_all(folder, err);
}

void tc_journal_folder_close(struct tc_journal_folder *folder)
{
	for (size_t i = 0; i < folder->files.count; i++)
		tc_journal_file_close(&folder->files.items[i]);
	free(folder->files.items);
	tc_close(&folder->dir);
}

/* No sync is needed: what outlives this process is enough, as a reboot resets the kernel. */
static int append(int fd, const struct tc_buf *bytes, uint64_t *offset, struct tc_error *err)
{
	const off_t end = lseek(fd, 0, SEEK_END);

	if (tc_buf_check(bytes, err))
		return -1;
	*offset = (uint64_t)end;
	if (end >= 0 && tc_write_all(fd, bytes->data, bytes->size) == 0)
		return 0;
	tc_error_set_errno(err, "cannot write the undo journal");
	if (ftruncate(fd, end))
		return -1;
	return tc_hint(err, "It needs a little room in /run or, where that cannot be written, in "
			    "/dev/shm or /tmp.");
}

int tc_journal_file_create(const struct tc_journal_folder *folder, const char *purpose,
			   struct tc_journal_file *file, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf header = { 0 };
	uint64_t offset;
	TC_PRIVILEGED;

	tc_buf_add_string(&header, MAGIC);
	tc_buf_add_string(&header, VERSION);
	if (read_boot_id(&header, err))
		return -1;
	tc_buf_printf(&header, "%cpid %d (%s)%c", 0, getpid(), purpose, 0);
	snprintf(file->name, sizeof(file->name), "%020" PRIu64 "-%d" SUFFIX, tc_monotonic_ns(),
		 getpid());
	file->fd = folder->dir < 0 ? memfd_create(file->name, MFD_CLOEXEC)
				   : openat(folder->dir, file->name,
					    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file->fd < 0)
		return tc_fail_errno(err, "cannot create the undo journal");
	if (flock(file->fd, LOCK_EX))
		tc_error_set_errno(err, "cannot lock the undo journal");
	else if (append(file->fd, &header, &offset, err) == 0)
		return 0;
	tc_journal_file_remove(folder, file);
	return -1;
}

int tc_journal_file_add(int fd, struct tc_step *step, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf bytes = { 0 };

	tc_buf_add_char(&bytes, (char)step->kind);
	tc_buf_add_string(&bytes, step->instance);
	tc_buf_add_string(&bytes, step->file);
	tc_buf_add_string(&bytes, step->text);
	return append(fd, &bytes, &step->offset, err);
}

void tc_journal_file_mark_done(int fd, struct tc_step *step)
{
	const char mark = TC_STEP_DONE;

	step->kind = TC_STEP_DONE;
	/* If this fails the step may be tried again, which does no harm. */
	(void)tc_pwrite_all(fd, &mark, 1, step->offset);
}

void tc_journal_file_remove(const struct tc_journal_folder *folder, struct tc_journal_file *file)
{
	TC_PRIVILEGED;

	unlinkat(folder->dir, file->name, 0);
	tc_close(&file->fd);
	file->steps.count = 0;
	file->abandoned = false;
}
