/* Puts what /proc says of a running process into the trace. */
#pragma once

#include "faults/notes.h"
#include "trace/targets.h"

/* Descriptors beyond so many in one process show no path until they are opened anew. */
#define MOST_SURVEYED_DESCRIPTORS 65536

struct survey {
	struct tc_notes *notes;
	const struct targets *targets;
	enum tc_task_role role; /* TC_ROLE_SHOWN holds only for the threads that the targets show */
	bool with_paths;	/* of descriptors and working folders */
};

/* A descriptor or, with AT_FDCWD, a working folder. */
struct survey_link {
	pid_t tid;
	int fd;
};

struct survey_links {
	struct survey_link *items;
	size_t count, capacity;
};

/* Appends all that one thread has. */
int survey_list_links(pid_t tid, struct survey_links *links, struct tc_error *err);
/* As proc_link. */
const char *survey_read_link(struct tc_buf *out, struct survey_link link);
void survey_note_link(const struct survey *survey, struct survey_link link);

/* Notes THREADS, which are the process's, and appends their links, each shared one once. */
int survey_threads(const struct survey *survey, pid_t pid, const struct pids *threads,
		   struct survey_links *links, struct tc_error *err);
/* The same, and notes those links. */
int survey_process(const struct survey *survey, pid_t pid, const struct pids *threads,
		   struct tc_error *err);
