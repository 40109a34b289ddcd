/*
 * The kernel cannot narrow a trace to a cgroup or a user, only to pids, and a process may end
 * before we have named it. So a live trace takes in every task, and its reader shows only the
 * members. This is what the reader and the follower of the targets tell each other.
 */
#pragma once

#include "proc/proc.h"

enum tc_crossing_kind {
	TC_JOINS,
	TC_LEAVES,
	TC_FOUND_AFTER_FORK, /* it was a member when we looked, but perhaps not from birth */
};

struct tc_crossing {
	uint64_t time; /* CLOCK_MONOTONIC */
	pid_t tid;
	enum tc_crossing_kind kind;
};

struct tc_membership {
	bool is_sifted; /* the trace is such a one */
	/* From the follower: what the trace's own events do not tell. The reader has had `taken`.
	 */
	TC_ARRAY(struct tc_crossing) crossings;
	size_t taken;
	/* From the reader. */
	struct tc_pids busy; /* no members, and so busy that the kernel should leave them out */
	bool lost_events;
};
