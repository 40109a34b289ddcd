/* Which tasks are traced. With none named and without `everyone`, it is the command. */
#pragma once

#include "base/map.h"
#include "trace/proc.h"

struct targets {
	bool everyone;
	struct pids processes, threads;
	TC_ARRAY(uid_t) users;
	struct tc_strings cgroups; /* their folders */
	struct pids left_out;
	bool no_inherit;

	struct pids hosts;   /* the processes that `threads` belong to */
	struct tc_map known; /* the processes of the latest search */
};

void targets_free(struct targets *targets);

/* USER is a name or a number. */
int targets_add_user(struct targets *targets, const char *user, struct tc_error *err);
/* NAME is as in /proc/PID/cgroup, or the cgroup's folder. */
int targets_add_cgroup(struct targets *targets, const char *name, struct tc_error *err);

/* Whether processes can become targets by other means than fork. */
static inline bool targets_change(const struct targets *targets)
{
	return targets->users.count || targets->cgroups.count;
}

static inline bool targets_are_named(const struct targets *targets)
{
	return targets->processes.count || targets->threads.count || targets_change(targets);
}

/* Fails unless each named process and thread exists. */
int targets_check(struct targets *targets, struct tc_error *err);
/* Appends the processes that are targets now, and were not at the previous call. */
int targets_find_new(struct targets *targets, struct pids *found, struct tc_error *err);
/* False for the threads that only share a process with one that was named. */
bool targets_show(const struct targets *targets, pid_t pid, pid_t tid);

/*
 * Leaves out the processes that carry what is written to FD to a screen or a file, such as sshd or
 * less: tracing them would feed the trace with its own output. It logs who they are.
 */
int targets_leave_out_relays(struct targets *targets, int fd, const struct tc_log *log,
			     struct tc_error *err);
