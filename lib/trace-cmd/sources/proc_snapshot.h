/* Notes what /proc says of a running process: its threads, descriptors and working folders. */
#pragma once

#include "synthetic/notes.h"
#include "targets/targets.h"

struct tc_proc_snapshot {
	struct tc_notes *notes;
	const struct tc_targets *targets;
	enum tc_task_role role; /* TC_ROLE_SHOWN holds only for the threads that the targets show */
	bool with_paths;	/* of descriptors and working folders */
	uint64_t time;		/* of the notes of threads; 0 is now */
	bool only_sharing;	/* no names and no bits, which the trace tells more exactly */
};

/* A link in /proc: that of a descriptor or, with AT_FDCWD, of a working folder. */
struct tc_fd_link {
	pid_t tid;
	int fd;
};

struct tc_fd_links {
	struct tc_fd_link *items;
	size_t count, capacity;
};

/* Appends all links of one thread. */
int tc_proc_snapshot_list_links(pid_t tid, struct tc_fd_links *links, struct tc_error *err);
/* As tc_proc_link. */
const char *tc_proc_snapshot_read_link(struct tc_buf *out, struct tc_fd_link link);
void tc_proc_snapshot_note_link(const struct tc_proc_snapshot *snapshot, struct tc_fd_link link);

/* Notes the threads of PID, and appends their links. A link that threads share comes once. */
int tc_proc_snapshot_threads(const struct tc_proc_snapshot *snapshot, pid_t pid,
			     struct tc_fd_links *links, struct tc_error *err);
/* The same, and notes those links. */
int tc_proc_snapshot_process(const struct tc_proc_snapshot *snapshot, pid_t pid,
			     struct tc_error *err);
