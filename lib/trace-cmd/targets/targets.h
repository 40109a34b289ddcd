/* Which tasks are traced. With none named and without `everyone`, it is the command. */
#pragma once

#include "base/map.h"
#include "kernel/tracefs.h"
#include "proc/proc.h"

struct tc_targets {
	bool everyone;
	struct tc_pids processes, threads;
	TC_ARRAY(uid_t) users;
	struct tc_strings cgroups; /* their folders, from tc_cgroup_find */
	struct tc_pids left_out;
	bool no_inherit;

	struct tc_pids hosts; /* the processes that `threads` belong to */
	struct tc_map known;  /* the processes of the latest search */
};

void tc_targets_free(struct tc_targets *targets);

/* USER is a name or a number. */
int tc_targets_add_user(struct tc_targets *targets, const char *user, struct tc_error *err);

/* Whether processes can become targets by other means than fork. */
static inline bool tc_targets_change(const struct tc_targets *targets)
{
	return targets->users.count || targets->cgroups.count;
}

static inline bool tc_targets_are_named(const struct tc_targets *targets)
{
	return targets->processes.count || targets->threads.count || tc_targets_change(targets);
}

static inline bool tc_targets_are_command(const struct tc_targets *targets)
{
	return !targets->everyone && !tc_targets_are_named(targets);
}

/* Fails unless each named process and thread exists. */
int tc_targets_check(struct tc_targets *targets, struct tc_error *err);
/* Appends the processes that are targets now, and were not at the previous call. */
int tc_targets_find_new(struct tc_targets *targets, struct tc_pids *found, struct tc_error *err);
/* False for the threads that only share a process with one that was named. */
bool tc_targets_show(const struct tc_targets *targets, pid_t pid, pid_t tid);

/* Appends the tasks that an instance is narrowed to. The kernel adds their descendants itself. */
int tc_targets_in_kernel(const struct tc_tracefs *fs, const char *instance, struct tc_pids *tasks,
			 struct tc_error *err);

/*
 * Leaves out the processes that carry what is written to FD to a screen or a file, such as sshd or
 * less: tracing them would feed the trace with its own output. It logs who they are.
 */
int tc_targets_leave_out_readers(struct tc_targets *targets, int fd, const struct tc_log *log,
				 struct tc_error *err);
