/* What the commands that read events as they happen have in common. */
#pragma once

#include "cli.h"
#include "session/live.h"
#include "session/plan.h"

struct live_consumer {
	/* Before tracing starts. */
	int (*begin)(void *context, struct tc_live *live, struct tc_error *err);
	/* Each event and loss in time order, with its task's name known if the kernel knows it. */
	int (*take)(void *context, const struct tc_event *event, struct tc_error *err);
	/* No more events are ready for now. May be NULL. */
	int (*pause)(void *context, struct tc_error *err);
	/* After the last event. May be NULL. */
	int (*end)(void *context, struct tc_error *err);
	/* Always called last, while the trace that `begin` was given is still there. */
	void (*release)(void *context);
	void *context;
};

/* Traces as PLAN says. A consumer that fails with EPIPE ends that without an error. */
int live_run(struct cli *cli, const struct tc_plan *plan, const struct live_consumer *consumer);
