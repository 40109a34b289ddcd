/* Small questions to /proc. A task may end at any moment, so its absence is never an error. */
#pragma once

#include <sys/types.h>

#include "base/array.h"
#include "base/buf.h"

struct pids {
	pid_t *items;
	size_t count, capacity;
};

#define AUTO_PIDS TC_AUTO(pids_free)

void pids_free(struct pids *pids);
int pids_add(struct pids *pids, pid_t pid, struct tc_error *err);
bool pids_contain(const struct pids *pids, pid_t pid);

/* In each of these, the rest of the arguments make a path below /proc. */

/* Appends the numbers among the folder's names. */
int proc_list(struct pids *numbers, struct tc_error *err, const char *format, ...) TC_PRINTF(3, 4);
/* These two replace OUT's contents and lend them; "" if there are none. */
const char *proc_text(struct tc_buf *out, const char *format, ...) TC_PRINTF(2, 3);
const char *proc_link(struct tc_buf *out, const char *format, ...) TC_PRINTF(2, 3);

/* The process that a thread belongs to, or -1. */
pid_t proc_process_of(pid_t task);

/* The number after "\nLABEL:" in a text such as /proc/PID/status, or -1. */
long proc_value(const char *text, const char *label, int base);
