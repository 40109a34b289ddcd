#include "sources/priority_source.h"

#include <sched.h>
#include <sys/resource.h>

#include "session/capture.h"

#define LEAST_NICE (-20)

struct priority_source {
	struct tc_source base;
	bool raised;
};

static int raise_priorities(struct tc_source *base, TC_UNUSED struct tc_error *err)
{
	const struct tc_recorders *recorders = base->session->capture->recorders;
	const struct sched_param lowest = { .sched_priority = 1 };

	for (size_t i = 0; i < tc_recorders_count(recorders); i++)
		if (tc_recorders_pid(recorders, i))
			sched_setscheduler(tc_recorders_pid(recorders, i), SCHED_FIFO, &lowest);
	/* A niceness that the user has chosen stands. */
	((struct priority_source *)base)->raised =
		getpriority(PRIO_PROCESS, 0) == 0 && setpriority(PRIO_PROCESS, 0, LEAST_NICE) == 0;
	return 0;
}

/* Finishing a file can wait for other work. */
static int lower_ours(struct tc_source *base, TC_UNUSED struct tc_error *err)
{
	if (((struct priority_source *)base)->raised)
		setpriority(PRIO_PROCESS, 0, 0);
	return 0;
}

static void free_source(struct tc_source *base)
{
	free(base);
}

struct tc_source *tc_priority_source_new(struct tc_error *err)
{
	static const struct tc_source_ops ops = {
		.on = { [TC_SOURCE_START] = raise_priorities, [TC_SOURCE_CLOSE] = lower_ours },
		.free = free_source,
	};
	struct priority_source *self = tc_allocate(sizeof(*self), err);

	if (!self)
		return NULL;
	self->base.ops = &ops;
	return &self->base;
}
