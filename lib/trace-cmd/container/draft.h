/*
 * An output while it is being written. However the process ends, even by SIGKILL, a draft leaves
 * nothing behind: a file has no name until it is whole, and a folder, or a file on a file system
 * without O_TMPFILE, is removed by a child process that waits for its parent to let go.
 */
#pragma once

#include <limits.h>

#include "base/permissions.h"

struct tc_draft {
	int fd;
	char path[PATH_MAX]; /* empty while it has no name */
	pid_t cleaner;	     /* that child, or 0 */
	int cleaner_pipe;
};

/* These make a private draft beside TARGET, and return -1 with errno set. */
int tc_draft_create_file(struct tc_draft *draft, const char *target);
int tc_draft_create_folder(struct tc_draft *draft, const char *target);

/*
 * Gives the draft its permissions and a `path`, which the caller renames. Block signals from before
 * this call until then. -1 with errno set.
 */
int tc_draft_complete(struct tc_draft *draft, const char *target,
		      const struct tc_permissions *permissions);

/* Removes it, unless it has been renamed. Takes { .fd = -1 }, and is safe in a signal handler. */
void tc_draft_close(struct tc_draft *draft);
