/* Reads a trace clock of this machine, without writing to tracefs. */
#pragma once

#include <time.h>

#include "kernel/tracefs.h"
#include "kernel/tsc.h"

#define TC_CLOCK_NAME_SIZE 32

struct tc_now {
	char name[TC_CLOCK_NAME_SIZE]; /* "" while closed */
	bool is_tsc;
	struct tc_tick_rate rate; /* for tsc2nsec; whoever opens that sets it */
	clockid_t system_clock;	  /* the same clock, if it is a public one */
	struct tc_tracefs fs;
	const char *instance;
	int stats;
};

/* Whether NAME is a trace clock that any user can read, such as "mono". */
bool tc_now_is_public(const char *name);
/* The kernel's clock behind a buffer's: "tsc2nsec" is the TSC, with a rate for readers. */
const char *tc_now_source(const char *name);
/* Whether an offset between clocks of these names means anything. */
bool tc_now_comparable(const char *a, const char *b);

/* NAME is a public clock, or that of INSTANCE, which is lent; NULL is whichever that has. */
int tc_now_open(struct tc_now *now, const char *instance, const char *name, struct tc_error *err);
/* Takes a zeroed one too. */
void tc_now_close(struct tc_now *now);

/* In the clock's own unit. One that only tracefs shows has whole microseconds, or its count. */
int tc_now_read(const struct tc_now *now, uint64_t *time, struct tc_error *err);
/* Fails if the instance has been given another clock, which tc_now_read would then read. */
int tc_now_check(const struct tc_now *now, struct tc_error *err);
