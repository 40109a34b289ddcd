/* Puts what /proc says of a running process into the trace. */
#pragma once

#include "faults/notes.h"
#include "tracing/targets.h"

/* Descriptors beyond so many in one process show no path until they are opened anew. */
#define MOST_SURVEYED_DESCRIPTORS 65536

struct survey {
	struct tc_notes *notes;
	const struct targets *targets;
	enum tc_task_role role; /* TC_ROLE_SHOWN holds only for the threads that the targets show */
	bool with_paths;	/* of descriptors and working folders */
};

/* THREADS are the process's. */
int survey_process(const struct survey *survey, pid_t pid, const struct pids *threads,
		   struct tc_error *err);
