/* Small questions to /proc. A task may end at any moment, so its absence is never an error. */
#pragma once

#include <sys/types.h>

#include "base/array.h"
#include "base/buf.h"

#define TC_PROC_KALLSYMS "/proc/kallsyms"
#define TC_PROC_MODULES "/proc/modules"

struct tc_pids {
	pid_t *items;
	size_t count, capacity;
};

#define TC_AUTO_PIDS TC_AUTO(tc_pids_free)

void tc_pids_free(struct tc_pids *pids);
int tc_pids_add(struct tc_pids *pids, pid_t pid, struct tc_error *err);
/* Appends the positive numbers that TEXT starts with, as in cgroup.procs and set_event_pid. */
int tc_pids_parse(struct tc_pids *pids, const char *text, struct tc_error *err);
bool tc_pids_contain(const struct tc_pids *pids, pid_t pid);
int tc_pids_add_all(struct tc_pids *pids, const struct tc_pids *more, struct tc_error *err);
/* Keeps those that are not among OTHERS, in their order. */
int tc_pids_subtract(struct tc_pids *pids, const struct tc_pids *others, struct tc_error *err);

/* In the next five, the rest of the arguments make a path below /proc. */

struct tc_proc_path {
	char text[96];
};

/* For a file that has to be opened in a way of its own. */
struct tc_proc_path tc_proc_path(const char *format, ...) TC_PRINTF(1, 2);

/* Appends the numbers among the folder's names. */
int tc_proc_list(struct tc_pids *numbers, struct tc_error *err, const char *format, ...)
	TC_PRINTF(3, 4);
/* Appends the whole file. Here an absent one does fail. */
int tc_proc_read(struct tc_buf *out, struct tc_error *err, const char *format, ...) TC_PRINTF(3, 4);
/* These replace OUT's contents with a file's first 4 KiB, or a link's target, or "". */
const char *tc_proc_text(struct tc_buf *out, const char *format, ...) TC_PRINTF(2, 3);
const char *tc_proc_link(struct tc_buf *out, const char *format, ...) TC_PRINTF(2, 3);

/* The number after "\nLABEL:" in a text such as /proc/PID/status, or -1. */
long tc_proc_value(const char *text, const char *label, int base);

/* Appends and lends the path by which we reach what process PID knows as the absolute PATH. */
const char *tc_proc_path_in_root(struct tc_buf *out, pid_t pid, const char *path);

/* Whether one of its descriptors has a link that starts with TARGET. */
bool tc_proc_has_open(pid_t pid, const char *target);
/* The process that a thread belongs to, or -1. */
pid_t tc_proc_process_of(pid_t task);
/* These two append every thread, of one process or of several. */
int tc_proc_threads_of(pid_t pid, struct tc_pids *threads, struct tc_error *err);
int tc_proc_threads(const struct tc_pids *processes, struct tc_pids *threads, struct tc_error *err);
/* Appends the processes of TASKS and their descendants; ours only if we are among TASKS. */
int tc_proc_families(const struct tc_pids *tasks, struct tc_pids *processes, struct tc_error *err);
/* The user that a process runs as, or (uid_t)-1. */
uid_t tc_proc_user_of(pid_t pid);

struct tc_proc_task {
	char name[16]; /* as the kernel's events show it */
	uint8_t bits;  /* of its program: 32 or 64; 0 for a kernel thread or a zombie */
	bool ended;    /* it is a zombie */
};

/* False if there is no such thread. */
bool tc_proc_task(pid_t tid, struct tc_proc_task *task);
