#include "session/plan.h"

#include <string.h>

#include "base/metadata.h"
#include "kernel/tracefs.h"

static int add_instance(struct tc_plan *plan, const char *name, struct tc_error *err)
{
	struct tc_instance_plan *instance;

	if (plan->instances.count == TC_MAX_BUFFERS)
		return tc_fail(err, E2BIG, "a recording has at most %d buffers", TC_MAX_BUFFERS);
	instance = TC_PUSH(&plan->instances);
	if (!instance)
		return tc_fail_memory(err);
	instance->name = name;
	plan->current = plan->instances.count - 1;
	return 0;
}

int tc_plan_init(struct tc_plan *plan, enum tc_plan_kind kind, struct tc_error *err)
{
	*plan = (struct tc_plan){ .kind = kind };
	return add_instance(plan, TC_TOP, err);
}

static void free_instance(struct tc_instance_plan *instance)
{
	for (size_t i = 0; i < instance->events.count; i++) {
		tc_strings_free(&instance->events.items[i].filters);
		tc_strings_free(&instance->events.items[i].triggers);
	}
	free(instance->events.items);
	free(instance->pids.items);
	tc_strings_free(&instance->functions);
	tc_strings_free(&instance->notrace_functions);
	tc_strings_free(&instance->options);
	tc_strings_free(&instance->hooks);
}

void tc_plan_free(struct tc_plan *plan)
{
	for (size_t i = 0; i < plan->instances.count; i++)
		free_instance(&plan->instances.items[i]);
	free(plan->instances.items);
	for (size_t i = 0; i < plan->remote.agents.count; i++)
		tc_strings_free(&plan->remote.agents.items[i].arguments);
	free(plan->remote.agents.items);
	tc_strings_free(&plan->graph_functions);
	tc_strings_free(&plan->cgroups);
	tc_strings_free(&plan->texts);
	*plan = (struct tc_plan){ 0 };
}

int tc_plan_select(struct tc_plan *plan, const char *name, struct tc_error *err)
{
	if (tc_tracefs_check_instance_name(name, err))
		return -1;
	for (size_t i = 0; i < plan->instances.count; i++) {
		if (strcmp(plan->instances.items[i].name, name) == 0) {
			plan->current = i;
			return 0;
		}
	}
	return add_instance(plan, name, err);
}

struct tc_event_plan *tc_plan_add_event(struct tc_instance_plan *instance, const char *pattern,
					struct tc_error *err)
{
	struct tc_event_plan *event = TC_PUSH(&instance->events);

	if (event)
		event->pattern = pattern;
	else
		tc_fail_memory(err);
	return event;
}

static bool instance_traces(const struct tc_instance_plan *instance)
{
	return instance->events.count || instance->tracer || instance->profile;
}

bool tc_plan_uses(const struct tc_plan *plan, const struct tc_instance_plan *instance)
{
	if (*instance->name)
		return !instance->remove;
	return instance_traces(instance) || plan->kind == TC_PLAN_SET ||
	       (plan->instances.count == 1 && !plan->remote.agents.count);
}

bool tc_plan_traces(const struct tc_plan *plan)
{
	for (size_t i = 0; i < plan->instances.count; i++)
		if (instance_traces(&plan->instances.items[i]))
			return true;
	return plan->stacks.hz > 0;
}

bool tc_is_latency_tracer(const char *tracer)
{
	static const char *const names[] = { "irqsoff", "preemptoff", "preemptirqsoff",
					     "wakeup",	"wakeup_rt",  "wakeup_dl" };

	for (size_t i = 0; tracer && i < TC_COUNT(names); i++)
		if (strcmp(tracer, names[i]) == 0)
			return true;
	return false;
}
