/* The kernel's lists of the tasks that a buffer traces, and of those that it leaves out. */
#pragma once

#include "kernel/tracefs.h"
#include "proc/proc.h"

/* The strings are lent. */
struct tc_task_list {
	const struct tc_tracefs *fs;
	const char *instance;
	bool of_tracer;	   /* not of the events */
	bool without_idle; /* the idle tasks are always among those left out */
};

enum tc_task_list_file {
	TC_TRACED_TASKS,
	TC_UNTRACED_TASKS, /* these count first; Linux 5.7 added them */
	TC_FORK_OPTION,	   /* which puts a child on its parent's lists */
};

const char *tc_task_list_file(const struct tc_task_list *list, enum tc_task_list_file file);

/* These do nothing if the kernel lacks the file. Each change waits for an RCU grace period. */
int tc_task_list_read(const struct tc_task_list *list, enum tc_task_list_file file,
		      struct tc_pids *tasks, struct tc_error *err);
int tc_task_list_add(const struct tc_task_list *list, enum tc_task_list_file file,
		     const struct tc_pids *tasks, struct tc_error *err);
/* Takes TASKS off the list of those that are left out. */
int tc_task_list_readmit(const struct tc_task_list *list, const struct tc_pids *tasks,
			 struct tc_error *err);

/* A task may make others before it is on the list, so a search is repeated, this often at most. */
#define TC_TASK_LIST_PASSES 4
/* Traces those of TASKS that are not on the list yet. Gives their number, or -1. */
ssize_t tc_task_list_complete(const struct tc_task_list *list, const struct tc_pids *tasks,
			      struct tc_error *err);
