/* The trace events that a plan wants stacks for. */
#pragma once

#include "perf/sampler.h"
#include "session/source.h"

#define TC_MOST_STACK_EVENTS 128

/* The zero value has none. */
struct tc_stack_events {
	struct tc_sampled_event events[TC_MOST_STACK_EVENTS];
	const struct tc_event_plan *plans[TC_MOST_STACK_EVENTS]; /* the -e that asks for each */
	struct tc_buf filters[TC_MOST_STACK_EVENTS];
	size_t count;
};

/* Once the kernel is set up. */
int tc_stack_events_find(struct tc_stack_events *found, const struct tc_sources *session,
			 struct tc_error *err);
void tc_stack_events_free(struct tc_stack_events *found);

/* Lends the plan of the event with this ID, or NULL. */
const struct tc_event_plan *tc_stack_events_plan(const struct tc_stack_events *found, uint16_t id);
