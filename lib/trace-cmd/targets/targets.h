/* Which tasks are traced. With none named and without `everyone`, it is the command. */
#pragma once

#include "base/map.h"
#include "kernel/tracefs.h"
#include "proc/roster.h"

struct tc_targets {
	bool everyone;
	struct tc_pids processes, threads;
	TC_ARRAY(uid_t) users;
	struct tc_strings cgroups;	/* their folders */
	struct tc_strings cgroup_paths; /* of those in the unified hierarchy, as tc_cgroup_path */
	struct tc_pids left_out;
	bool no_inherit;

	struct tc_pids hosts;	  /* the processes that `threads` belong to */
	struct tc_map known;	  /* the processes of the latest search */
	struct tc_roster *roster; /* not NULL: the kernel traces every task, and this sifts them */
	bool roster_is_wrong;	  /* it lacks one that a search has found */
};

void tc_targets_free(struct tc_targets *targets);

/* USER is a name or a number. */
int tc_targets_add_user(struct tc_targets *targets, const char *user, struct tc_error *err);

/* NAME is as for tc_cgroup_find. */
int tc_targets_add_cgroup(struct tc_targets *targets, const char *name, struct tc_error *err);

bool tc_targets_have_user(const struct tc_targets *targets, uid_t user);
/* Whether PATH, of the unified hierarchy, is one of the cgroups or lies below one. */
bool tc_targets_have_cgroup(const struct tc_targets *targets, const char *path, size_t size);
/* The same for the cgroup that a process is in: 1 or 0, or -1 if it has gone. */
int tc_targets_have_cgroup_of(const struct tc_targets *targets, pid_t pid);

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
/* Appends the processes that have become targets since the last search, and those that are no more.
 */
int tc_targets_search(struct tc_targets *targets, struct tc_pids *found, struct tc_pids *gone,
		      struct tc_error *err);
/* Takes PROCESSES as targets until the next search, and appends those that are new. */
int tc_targets_add_known(struct tc_targets *targets, const struct tc_pids *processes,
			 struct tc_pids *found, struct tc_error *err);
/* Appends the processes that are known to be targets. */
int tc_targets_known(const struct tc_targets *targets, struct tc_pids *processes,
		     struct tc_error *err);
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
