/* Puts what /proc says of a running process into the trace. */
#pragma once

#include "faults/notes.h"
#include "tracing/targets.h"

/* Descriptors beyond so many in one process show no path until they are opened anew. */
#define MOST_SURVEYED_DESCRIPTORS 65536

/* THREADS are the process's. LAUNCHING: it is our child, and has yet to exec. */
void survey_threads(struct tc_notes *notes, const struct targets *targets, pid_t pid,
		    const struct pids *threads, bool launching);
int survey_descriptors(struct tc_notes *notes, pid_t pid, struct tc_error *err);
