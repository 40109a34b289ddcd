/* What stands out in a delay's causes, and what the trace lacks to tell more. */
#pragma once

#include "analysis/delays.h"

enum tc_lack {
	TC_LACKS_WAKERS = 1 << 0,
	TC_LACKS_INTERRUPTS = 1 << 1,
	TC_LACKS_TIMERS = 1 << 2,
	TC_LACKS_REQUESTS = 1 << 3,
	TC_LACKS_CALLS = 1 << 4,
	TC_LACKS_MIGRATIONS = 1 << 5,
	TC_LACKS_HOST = 1 << 6,
	TC_LACKS_EVENTS = 1 << 7, /* they were lost or filtered out */
};

struct tc_verdict {
	/* The end of the chain that explains the most; its parents lead back to the delay. */
	const struct tc_node *culprit;
	/* The time of that cause, with that of so many others of its kind beside it. */
	uint64_t time;
	size_t others;
	bool is_delay; /* false if the task ran, or slept until its own timer */

	/* A real-time task waits for one that waits behind a task that is less urgent than it. */
	const struct tc_node *inversion;
	const struct tc_node *throttling;
	uint64_t noise; /* the time of interrupts and housekeeping, if that is a large part */
	unsigned lacks; /* enum tc_lack */
};

/* DELAY is one of the finished DELAYS, and is not empty. */
struct tc_verdict tc_verdict_of(const struct tc_delays *delays, const struct tc_delay *delay);
