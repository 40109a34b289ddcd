#include "container/draft.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/random.h"
#include "base/signal_guard.h"

#define OWN_DESCRIPTORS "/proc/self/fd"

static const char *choose_name(struct tc_draft *draft, const char *target)
{
	snprintf(draft->path, sizeof(draft->path), "%s.part-%08x", target,
		 (uint32_t)tc_random_id());
	return draft->path;
}

/* The name may be another's, so it must not be removed. */
static int forget_name(struct tc_draft *draft)
{
	draft->path[0] = '\0';
	return -1;
}

/* Gives each file in the folder PERMISSIONS or, without them, removes it. Returns how many. */
static size_t settle_files(int folder, const struct tc_permissions *permissions)
{
	DIR *entries = fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	size_t count = 0;

	if (!entries)
		return 0;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		TC_AUTO_CLOSE int fd = -1;

		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		if (!permissions) {
			count += unlinkat(folder, entry->d_name, 0) == 0;
		} else if ((fd = openat(folder, entry->d_name,
					O_RDONLY | O_NOFOLLOW | O_CLOEXEC)) >= 0) {
			tc_permissions_apply(permissions, fd);
			count++;
		}
	}
	closedir(entries);
	return count;
}

/* Threads of an interrupted parent may still be adding files to a folder, hence the rounds. */
static void remove_draft(const struct tc_draft *draft)
{
	while (remove(draft->path) && errno == ENOTEMPTY && settle_files(draft->fd, NULL))
		;
}

static int open_folder(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* A byte from the parent says that the draft is made. Until then it is absent or empty. */
static _Noreturn void clean_up_after(struct tc_draft *draft, int parent)
{
	char byte;

	if (read(parent, &byte, 1) == 1) {
		draft->fd = open_folder(draft->path);
		(void)!read(parent, &byte, 1);
	}
	remove_draft(draft);
	_exit(0);
}

/* The caller has blocked all signals, and the child leaves them so. */
static int start_cleaner(struct tc_draft *draft)
{
	int ends[2] = { -1, -1 };
	const pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	const int cause = errno;

	if (child == 0) {
		close(ends[1]);
		clean_up_after(draft, ends[0]);
	}
	tc_close(&ends[0]);
	if (child > 0) {
		/* It must outlive a kill of our whole group. */
		setpgid(child, child);
		draft->cleaner = child;
		draft->cleaner_pipe = ends[1];
		return 0;
	}
	tc_close(&ends[1]);
	errno = cause;
	return -1;
}

/* The cleaner starts first, so that a kill at no moment leaves the draft. */
static int create_named(struct tc_draft *draft, const char *target, bool is_folder)
{
	const char *path = choose_name(draft, target);
	bool made;
	int cause;

	if (start_cleaner(draft))
		return forget_name(draft);
	if (!is_folder)
		made = (draft->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) >= 0;
	else if ((made = mkdir(path, 0700) == 0))
		draft->fd = open_folder(path);
	if (draft->fd >= 0 && write(draft->cleaner_pipe, "", 1) == 1)
		return 0;
	cause = errno;
	if (!made)
		kill(draft->cleaner, SIGKILL);
	tc_draft_close(draft);
	errno = cause;
	return forget_name(draft);
}

int tc_draft_create_file(struct tc_draft *draft, const char *target)
{
	char folder[PATH_MAX];
	TC_SIGNAL_GUARD;

	*draft = (struct tc_draft){ .fd = -1 };
	snprintf(folder, sizeof(folder), "%s", target);
	if (access(OWN_DESCRIPTORS, F_OK) == 0 &&
	    (draft->fd = open(dirname(folder), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)) >= 0)
		return 0;
	return create_named(draft, target, false);
}

int tc_draft_create_folder(struct tc_draft *draft, const char *target)
{
	TC_SIGNAL_GUARD;

	*draft = (struct tc_draft){ .fd = -1 };
	return create_named(draft, target, true);
}

int tc_draft_complete(struct tc_draft *draft, const char *target,
		      const struct tc_permissions *permissions)
{
	const int copy = dup(draft->fd);
	char self[64];

	/* A network file system may report a failed write only when a descriptor is closed. */
	if (copy < 0 || close(copy))
		return -1;
	snprintf(self, sizeof(self), OWN_DESCRIPTORS "/%d", draft->fd);
	if (!draft->path[0] &&
	    linkat(AT_FDCWD, self, AT_FDCWD, choose_name(draft, target), AT_SYMLINK_FOLLOW))
		return forget_name(draft);
	settle_files(draft->fd, permissions);
	tc_permissions_apply(permissions, draft->fd);
	return 0;
}

void tc_draft_close(struct tc_draft *draft)
{
	tc_close(&draft->fd);
	if (draft->cleaner) {
		tc_close(&draft->cleaner_pipe);
		TEMP_FAILURE_RETRY(waitpid(draft->cleaner, NULL, 0));
	} else if (draft->path[0]) {
		unlink(draft->path);
	}
	draft->cleaner = 0;
}
