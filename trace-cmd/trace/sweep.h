/*
 * Reads the descriptors of the traced processes from /proc again and again. That names those that
 * the trace cannot: after a loss, or when they came through a socket or from an ioctl.
 */
#pragma once

#include "faults/notes.h"
#include "kernel/tracefs.h"
#include "trace/survey.h"

struct sweep {
	const struct tc_tracefs *fs;
	const struct tc_buffer_info *instance;
	const struct targets *targets;
	struct tc_notes *notes;

	uint64_t resume_at;
	struct pids tasks;	   /* that this round has yet to visit */
	struct survey_links links; /* of the latest task, that it has yet to read */
	uint64_t lost[3];	   /* by the start of this round, and of the two before */
	/* Sets of hashes: the links and paths that the previous round saw, and this one. */
	struct tc_map before, now;
	struct tc_map visited; /* the processes of this round */
};

/* Does as much as its share of the time allows. Set the first four members beforehand. */
int sweep_continue(struct sweep *sweep, struct tc_error *err);
void sweep_free(struct sweep *sweep);
