/* A forked process that reports to its parent, and that a word from the parent, or its death, ends.
 */
#pragma once

#include <sys/types.h>

#include "base/buf.h"

struct tc_helper {
	pid_t pid; /* 0 if there is none */
	int fd;	   /* readable when there is a report; in the helper, when it is to end */
};

/* Returns 1 in the helper, which ends with _exit, and 0 in the parent. */
int tc_helper_fork(struct tc_helper *helper, struct tc_error *err);

/* In the helper. A report is a failure, unless that is NULL, and bytes, which may be NULL. */
void tc_helper_report(const struct tc_helper *helper, const struct tc_error *failure,
		      const struct tc_buf *bytes);

/* Appends the next report's bytes to BYTES, and fails with its failure. */
int tc_helper_hear(const struct tc_helper *helper, struct tc_buf *bytes, struct tc_error *err);
void tc_helper_ask_to_end(const struct tc_helper *helper);
/* Asks it to end, or with KILL_IT makes it, and waits. It takes one that is zeroed or reaped. */
void tc_helper_reap(struct tc_helper *helper, bool kill_it);
