/*
 * Who was a member of the traced cgroups or users, and when. The kernel narrows a trace only by
 * pids, and a process may end before we have named it. So the kernel traces every task, and events
 * are sifted by this before they go anywhere. One thread keeps it. Any other may ask, as may the
 * processes that are forked once it is made.
 */
#pragma once

#include "proc/proc.h"

struct tc_roster;

struct tc_roster *tc_roster_new(struct tc_error *err);
void tc_roster_free(struct tc_roster *roster);

/* False if it is NULL or has no keeper: the kernel's lists of tasks then narrow the trace. */
bool tc_roster_sifts(const struct tc_roster *roster);
/*
 * TIME is on the trace's clock. This may wait for the keeper, but only once for events that were
 * read together: *FRESH is false for the first of them.
 */
bool tc_roster_has(struct tc_roster *roster, bool *fresh, pid_t tid, uint64_t time);

/* Tasks that are no members, and so busy that the kernel should leave them out. */
void tc_roster_report_busy(struct tc_roster *roster, pid_t tid);
int tc_roster_take_busy(struct tc_roster *roster, struct tc_pids *tasks, struct tc_error *err);

/* The rest is for the keeper. */

void tc_roster_open(struct tc_roster *roster);
/* Nothing will change any more, so nobody waits. */
void tc_roster_close(struct tc_roster *roster);
/* Readable when somebody waits for a round. */
int tc_roster_fd(const struct tc_roster *roster);
/* A round enters all that happened before it began. SETTLED is that time, or any earlier one. */
uint32_t tc_roster_begin_round(struct tc_roster *roster);
void tc_roster_end_round(struct tc_roster *roster, uint32_t round, uint64_t settled);
/* True if that is a change. */
bool tc_roster_set(struct tc_roster *roster, pid_t tid, bool is_member, uint64_t time);
