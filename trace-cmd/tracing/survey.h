/* Puts what /proc says of a running process into the trace. */
#pragma once

#include "faults/notes.h"
#include "tracing/targets.h"

/* Descriptors beyond so many in one process show no path until they are opened anew. */
#define MOST_SURVEYED_DESCRIPTORS 65536

/* THREADS are the process's. TC_ROLE_SHOWN holds only for those that the targets show. */
void survey_threads(struct tc_notes *notes, const struct targets *targets, pid_t pid,
		    const struct pids *threads, enum tc_task_role role);
int survey_descriptors(struct tc_notes *notes, pid_t pid, struct tc_error *err);
