/*
 * Reads the descriptors of the traced processes from /proc again and again. That names those that
 * the trace cannot: after a loss, or when they came through a socket or from an ioctl.
 */
#pragma once

#include "kernel/tracefs.h"
#include "sources/proc_snapshot.h"
#include "synthetic/notes.h"

struct tc_fd_rescan {
	const struct tc_tracefs *fs;
	struct tc_buffer_info instance;
	const struct tc_targets *targets;
	struct tc_notes *notes;

	uint64_t resume_at, rounds;
	struct tc_pids tasks;	  /* that this round has yet to visit */
	struct tc_fd_links links; /* of the latest task, that it has yet to read */
	uint64_t lost[3];	  /* events, by the start of this round and of the two before */
	uint64_t restarts;	  /* each counts as a loss */
	/* Sets of hashes: the links and paths that the previous round saw, and this one. */
	struct tc_map before, now;
	struct tc_map visited; /* the processes of this round */
};

/* Does as much as its share of the time allows. Set the first four members beforehand. */
int tc_fd_rescan_continue(struct tc_fd_rescan *rescan, struct tc_error *err);
/* Notes everything again, beginning with the next call, for a reader that has seen none of it. */
void tc_fd_rescan_restart(struct tc_fd_rescan *rescan);
void tc_fd_rescan_free(struct tc_fd_rescan *rescan);
