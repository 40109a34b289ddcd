/* Keeps the kernel's lists of tasks in step with targets that processes join and leave. */
#pragma once

#include "targets/task_list.h"
#include "targets/watch.h"

/* Set `targets` and `log`, push the `lists`, and then start it. The zero value can be freed. */
struct tc_follower {
	struct tc_targets *targets;
	const struct tc_log *log;
	TC_ARRAY(struct tc_task_list) lists;
	/*
	 * May be NULL. It comes before the kernel is told of those that join, and after of others.
	 * With a roster it does not come.
	 */
	int (*changed)(void *context, const struct tc_pids *processes, bool joined,
		       struct tc_error *err);
	void *context;

	bool started;
	pid_t anchor;
	struct tc_target_watch watch;
	uint64_t next_search;
	struct tc_map members; /* the listed threads that were members at the latest search */
	struct tc_pids busy;   /* the busy strangers that the kernel leaves out */
};

void tc_follower_free(struct tc_follower *follower);

/* Narrows the lists to no task at all, unless the trace is sifted, and opens the watch. */
int tc_follower_start(struct tc_follower *follower, struct tc_error *err);
/* Call it when a descriptor of the watch is readable, and every 50 ms. Appends who has joined. */
int tc_follower_update(struct tc_follower *follower, struct tc_pids *joined, struct tc_error *err);
/* Traces every thread of these processes. */
int tc_follower_admit(struct tc_follower *follower, const struct tc_pids *processes,
		      struct tc_error *err);
