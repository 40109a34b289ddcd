/* The events that --for stands for: all that explain and latency use for one kind of question. */
#include <string.h>

#include "base/text.h"
#include "session/plan.h"

enum {
	LATENCY = 1 << 0,
	KVM = 1 << 1,
	IO = 1 << 2,
	LOCKS = 1 << 3,
	ALL = LATENCY | KVM | IO | LOCKS,
};

static const char *const names[] = { "latency", "kvm", "io", "locks" };

static const struct {
	unsigned presets;
	const char *events;
	const char *trigger;
	bool is_needed; /* a kernel that lacks it cannot answer; the others only help */
} parts[] = {
	/* Where a task went to sleep: these two bits of its state are S and D in every kernel. */
	{ ALL, "sched:sched_switch", "stacktrace if prev_state & 3", true },
	{ ALL, "sched:sched_waking,sched:sched_wakeup,sched:sched_wakeup_new,sched:sched_migrate_"
	       "task,sched:sched_pi_setprio,sched:sched_process_fork,sched:sched_process_exec" },
	{ ALL, "irq:irq_handler_entry,irq:irq_handler_exit,irq:softirq_raise,irq:softirq_entry,irq:"
	       "softirq_exit,irq_vectors:*_entry,irq_vectors:*_exit" },
	{ ALL, "timer:hrtimer_start,timer:hrtimer_expire_entry,timer:hrtimer_expire_exit,timer:"
	       "timer_start,timer:timer_expire_entry,timer:timer_expire_exit" },
	{ LATENCY | IO | LOCKS,
	  "workqueue:workqueue_queue_work,workqueue:workqueue_execute_start,workqueue:workqueue_"
	  "execute_end,block:block_rq_issue,block:block_rq_complete" },
	{ KVM, "kvm:kvm_entry,kvm:kvm_exit", NULL, true },
	{ KVM, "kvm:kvm_userspace_exit,kvm:kvm_vcpu_wakeup" },
	{ IO, "block:block_bio_queue,block:block_rq_insert,block:block_rq_requeue,raw_syscalls:" },
	{ LOCKS, "lock:contention_begin", "stacktrace", true },
	{ LOCKS, "lock:contention_end,lock:contended_release" },
};

static bool has_events(const struct tc_instance_plan *instance, const char *events)
{
	for (size_t i = 0; i < instance->events.count; i++)
		if (instance->events.items[i].pattern == events)
			return true;
	return false;
}

static int add_preset(struct tc_instance_plan *instance, unsigned preset, struct tc_error *err)
{
	for (size_t i = 0; i < TC_COUNT(parts); i++) {
		struct tc_event_plan *event;

		if (!(parts[i].presets & preset) || has_events(instance, parts[i].events))
			continue;
		if (!(event = tc_plan_add_event(instance, parts[i].events, err)))
			return -1;
		event->optional = !parts[i].is_needed;
		if (parts[i].trigger && tc_strings_add(&event->triggers, parts[i].trigger, err))
			return -1;
	}
	return 0;
}

int tc_plan_add_presets(struct tc_instance_plan *instance, const char *list, struct tc_error *err)
{
	TC_AUTO_FREE char *copy = strdup(list);
	unsigned chosen = 0;

	if (!copy)
		return tc_fail_memory(err);
	for (char *rest = copy, *word; (word = strsep(&rest, TC_LIST_SEPARATORS));) {
		size_t i = 0;

		while (*word && i < TC_COUNT(names) && strcasecmp(word, names[i]) != 0)
			i++;
		if (i == TC_COUNT(names) || !*list) {
			tc_error_set(err, EINVAL, "--for cannot use '%s'", word);
			return tc_hint(err,
				       "It takes latency, kvm, io and locks, separated by commas.");
		}
		chosen |= *word ? 1u << i : 0;
	}
	return add_preset(instance, chosen, err);
}
