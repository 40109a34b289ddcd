/*
 * Reads the descriptors of the traced processes from /proc again and again. That names those that
 * the trace cannot: after a loss, or when they came through a socket or from an ioctl.
 */
#pragma once

#include "faults/notes.h"
#include "kernel/tracefs.h"
#include "tracing/targets.h"

struct sweep {
	const struct tc_tracefs *fs;
	const struct tc_buffer_info *instance;
	const struct targets *targets;
	struct tc_notes *notes;

	uint64_t resume_at;
	struct pids waiting;   /* the tasks that this round has yet to visit */
	uint64_t lost;	       /* by the start of this round */
	uint64_t lost_earlier; /* and of the previous one */
	/* By pid, a hash of what each process had in the previous round, and in this one. */
	struct tc_map before, now;
};

/* Does as much as its share of the time allows. Set the first four members beforehand. */
int sweep_continue(struct sweep *sweep, struct tc_error *err);
void sweep_free(struct sweep *sweep);
