/* A forked process that reports to its parent, and ends when that says so or dies. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "transport/link.h"

struct tc_helper {
	pid_t pid;    /* 0 if there is none */
	int fd;	      /* readable when there is a report; in the helper, when it is to end */
	int hurry_fd; /* in the helper, readable when it is to give up on a peer */
};

/* Returns 1 in the helper, which ends with _exit, and 0 in the parent. */
int tc_helper_fork(struct tc_helper *helper, struct tc_error *err);

/* In the helper. A report is a failure, unless that is NULL, and bytes, which may be NULL. */
void tc_helper_report(const struct tc_helper *helper, const struct tc_error *failure,
		      const struct tc_buf *bytes);

/* In the helper, once it is to end. */
bool tc_helper_is_cancelled(const struct tc_helper *helper);

/*
 * Appends the next report's bytes to BYTES, and fails with its failure. When TIMEOUTS run out the
 * helper is hurried, and its report is still awaited.
 */
int tc_helper_hear(const struct tc_helper *helper, const struct tc_timeouts *timeouts,
		   struct tc_buf *bytes, struct tc_error *err);

/* These three take one that is zeroed or reaped too. */
void tc_helper_ask_to_end(const struct tc_helper *helper);
/* Asks it to end, and to leave nothing behind. */
void tc_helper_cancel(const struct tc_helper *helper);
/* Asks it to end, or with KILL_IT makes it, and waits. */
void tc_helper_reap(struct tc_helper *helper, bool kill_it);
