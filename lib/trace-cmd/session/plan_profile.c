/* The events that --profile and -H stand for. */
#include <string.h>

#include "session/plan.h"

static const struct {
	const char *name;
	bool with_stack;
} profile_events[] = {
	{ "sched:sched_switch", true }, { "sched:sched_wakeup", true },
	{ "sched:sched_process_exec" }, { "exceptions:page_fault_user" },
	{ "irq:irq_handler_entry" },	{ "irq:irq_handler_exit" },
	{ "irq:softirq_entry" },	{ "irq:softirq_exit" },
	{ "irq:softirq_raise" },	{ "raw_syscalls:" },
};

static int add_event(struct tc_instance_plan *instance, const char *pattern, bool optional,
		     bool with_stack, struct tc_error *err)
{
	struct tc_event_plan *event = tc_plan_add_event(instance, pattern, err);

	if (!event)
		return -1;
	event->optional = optional;
	return with_stack ? tc_strings_add(&event->triggers, "stacktrace", err) : 0;
}

static int add_profile_events(struct tc_instance_plan *instance, struct tc_error *err)
{
	/* One level of the call graph shows each entry to the kernel, whatever its cause. */
	if (!instance->tracer) {
		instance->tracer = "function_graph";
		instance->tracer_optional = true;
		if (!instance->max_graph_depth)
			instance->max_graph_depth = "1";
	}
	for (size_t i = 0; i < TC_COUNT(profile_events); i++)
		if (add_event(instance, profile_events[i].name, true, profile_events[i].with_stack,
			      err))
			return -1;
	return 0;
}

/* Cuts EVENT,FIELD[,MORE] apart, leaving the event. Lends MORE, or NULL if the form is wrong. */
static const char *cut_half(char *half)
{
	const char *event = strsep(&half, ","), *field = strsep(&half, ",");

	if (!event || !*event || !field || !*field)
		return NULL;
	return half ? half : "";
}

static int add_hook_events(struct tc_plan *plan, struct tc_instance_plan *instance,
			   const char *hook, struct tc_error *err)
{
	const char *flags;
	char *start, *end;

	if (tc_strings_add(&plan->texts, hook, err))
		return -1;
	end = plan->texts.items[plan->texts.count - 1];
	start = strsep(&end, "/");
	flags = cut_half(end);
	if (!cut_half(start) || !flags || flags[strspn(flags, "pgsPGS")]) {
		tc_error_set(err, EINVAL, "-H cannot use '%s'", hook);
		return tc_hint(err, "The form is START_EVENT,FIELD[,PID_FIELD]/END_EVENT,FIELD"
				    "[,FLAGS], with flags from p, g and s.");
	}
	if (add_event(instance, start, false, strpbrk(flags, "sS"), err))
		return -1;
	return add_event(instance, end, false, false, err);
}

int tc_plan_add_profile_events(struct tc_plan *plan, struct tc_error *err)
{
	for (size_t i = 0; i < plan->instances.count; i++) {
		struct tc_instance_plan *instance = &plan->instances.items[i];

		if (instance->profile && !plan->profile.manual && add_profile_events(instance, err))
			return -1;
		for (size_t h = 0; h < instance->hooks.count; h++)
			if (add_hook_events(plan, instance, instance->hooks.items[h], err))
				return -1;
	}
	return 0;
}
