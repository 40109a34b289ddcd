/* What one task or CPU did, as a list of stretches of time in order. */
#pragma once

#include "model/machine.h"

#define TC_NO_CPU UINT16_MAX

/* How a wake-up came about. */
enum tc_via {
	TC_VIA_NOTHING,
	TC_VIA_OWN_TIMER,
	TC_VIA_TIMER,
	TC_VIA_BLOCK,
	TC_VIA_WORK,
	TC_VIA_FORK, /* the time before a task's birth counts as a wait for its parent */
};

struct tc_stretch {
	uint64_t start, end;
	struct tc_who by; /* the waker, or who had the CPU */
	const char *name; /* of an interrupt, timer, device, work item or exit */
	const char *call; /* the system call that it slept in, or NULL */
	union {
		const struct tc_node *stack; /* of the switch-out */
		uint64_t asked_at;	     /* in a timeline of origins */
	};
	uint16_t cpu;
	int16_t priority;
	uint8_t state; /* an enum tc_state or, of the host, an enum tc_vcpu_state */
	uint8_t via;   /* an enum tc_via */
	bool preempted : 1;
	bool for_lock : 1;
	bool late : 1;	     /* the wake-up was due by its start */
	bool maybe_late : 1; /* the same, but it may have come due at any time within */
	bool in_transit : 1; /* it is `late` because the wake-up was on its way to `cpu` */
};

/* The zero value is an empty one. */
struct tc_timeline {
	struct tc_stretch *items;
	size_t count, capacity;
};

/* The index of the first stretch that ends after TIME, or the count. */
size_t tc_timeline_find(const struct tc_timeline *timeline, uint64_t time);
/* Drops the stretches that end by TIME. */
void tc_timeline_forget(struct tc_timeline *timeline, uint64_t time);

/* Goes through a span of a timeline, with no gap and no overlap. */
struct tc_timeline_walk {
	const struct tc_timeline *timeline;
	size_t index;
	uint64_t at, end;
	struct tc_stretch open; /* follows the timeline's last, if it has an end */
};

static inline struct tc_timeline_walk tc_timeline_walk(const struct tc_timeline *timeline,
						       uint64_t from, uint64_t to)
{
	return (struct tc_timeline_walk){ timeline, tc_timeline_find(timeline, from), from, to };
}

/* Gives the next stretch, cut to the span. Where the timeline has none, only the times are set. */
bool tc_timeline_next(struct tc_timeline_walk *walk, struct tc_stretch *piece);
