#include "model/kinds.h"

#include <fnmatch.h>

#include "event/synthetic.h"

#define WAKE_FIELDS                                                                                \
	{                                                                                          \
		"pid", "?target_cpu", "?success", "?prio"                                          \
	}

/* The first that fits counts. A ? marks a field that may be absent. */
static const struct rule {
	const char *system, *event; /* NULL for any system; a shell pattern */
	enum tc_role role;
	const char *fields[TC_KIND_FIELDS];
} rules[] = {
	{ NULL,
	  "sched_switch",
	  TC_ROLE_SWITCH,
	  { "next_pid", "prev_state", "?prev_prio", "?next_prio" } },
	{ NULL, "sched_waking", TC_ROLE_WAKING, WAKE_FIELDS },
	{ NULL, "sched_wakeup", TC_ROLE_WAKEUP, WAKE_FIELDS },
	{ NULL, "sched_wakeup_new", TC_ROLE_WAKEUP_NEW, WAKE_FIELDS },
	{ NULL, "sched_migrate_task", TC_ROLE_MIGRATE, { "pid", "dest_cpu" } },
	{ NULL, "sched_pi_setprio", TC_ROLE_PRIORITY, { "pid" } },
	{ NULL, "task_newtask", TC_ROLE_BIRTH, { "pid", "?clone_flags" } },
	{ NULL, "sched_process_fork", TC_ROLE_BIRTH, { "child_pid" } },
	{ NULL, "sched_process_exec", TC_ROLE_EXEC, { "?old_pid" } },
	{ NULL, "sched_process_exit", TC_ROLE_EXIT },
	{ NULL, "irq_handler_entry", TC_ROLE_HANDLER_ENTRY, { "irq", "name" } },
	{ NULL, "irq_handler_exit", TC_ROLE_HANDLER_EXIT, { "irq" } },
	{ NULL, "softirq_entry", TC_ROLE_SOFT_ENTRY, { "vec" } },
	{ NULL, "softirq_exit", TC_ROLE_SOFT_EXIT, { "vec" } },
	{ "irq_vectors", "*_entry", TC_ROLE_VECTOR_ENTRY, { "?vector" } },
	{ "irq_vectors", "*_exit", TC_ROLE_VECTOR_EXIT, { "?vector" } },
	{ NULL, "funcgraph_entry", TC_ROLE_CALL, { "func", "depth" } },
	{ NULL, "funcgraph_exit", TC_ROLE_RETURN, { "func", "depth", "?calltime", "?rettime" } },
	{ NULL, "function", TC_ROLE_FUNCTION, { "ip", "parent_ip" } },
	{ NULL, "sys_enter", TC_ROLE_SYSCALL_ENTRY, { "id" } },
	{ NULL, "sys_exit", TC_ROLE_SYSCALL_EXIT, { "id", "?ret" } },
	{ "syscalls", "sys_enter_*", TC_ROLE_NAMED_SYSCALL_ENTRY, { "__syscall_nr" } },
	{ "syscalls", "sys_enter_*", TC_ROLE_NAMED_SYSCALL_ENTRY, { "nr" } },
	{ "syscalls", "sys_exit_*", TC_ROLE_NAMED_SYSCALL_EXIT, { "__syscall_nr", "?ret" } },
	{ "syscalls", "sys_exit_*", TC_ROLE_NAMED_SYSCALL_EXIT, { "nr", "?ret" } },
	{ "syscalls", "sys_enter_*", TC_ROLE_NAMED_SYSCALL_ENTRY },
	{ "syscalls", "sys_exit_*", TC_ROLE_NAMED_SYSCALL_EXIT },
	{ NULL, "kvm_entry", TC_ROLE_GUEST_ENTRY },
	{ NULL, "kvm_exit", TC_ROLE_GUEST_EXIT },
	{ NULL, "kvm_userspace_exit", TC_ROLE_MONITOR_ENTRY },
	{ NULL, "kvm_vcpu_wakeup", TC_ROLE_HALT_END, { "ns", "waited" } },
	{ NULL, "kernel_stack", TC_ROLE_STACK, { "caller" } },
	{ "trace_cmd", "call_chain", TC_ROLE_STACK, { "caller", "?event_id" } },
	{ "trace_cmd", "sample", TC_ROLE_SAMPLE, { "period", "event", "symbol", "ip" } },
	{ TC_NOTES_SYSTEM, "fault", TC_ROLE_NONE },
	{ TC_NOTES_SYSTEM, "*", TC_ROLE_NOTE },
	{ "ftrace", "timerlat", TC_ROLE_MEASURE, { "timer_latency", "context" } },
	{ "ftrace", "osnoise", TC_ROLE_MEASURE, { "max_sample" } },
	{ "osnoise", "irq_noise", TC_ROLE_MEASURE, { "duration", "desc" } },
	{ "osnoise", "softirq_noise", TC_ROLE_MEASURE, { "duration", "vector" } },
	{ "osnoise", "thread_noise", TC_ROLE_MEASURE, { "duration", "comm" } },
	{ "osnoise", "nmi_noise", TC_ROLE_MEASURE, { "duration" } },
};

static void prepare_field(struct tc_kind *kind, size_t index)
{
	const struct tc_field *field = kind->fields[index];
	const uint32_t end = field->offset + field->size, shift = 64 - 8 * field->size;

	if (field->kind != TC_FIELD_NUMBER || field->big_endian || end < sizeof(uint64_t)) {
		kind->quick_size = UINT32_MAX;
		return;
	}
	kind->quick_size = TC_MAX(kind->quick_size, end);
	kind->quick[index] =
		(struct tc_quick_field){ end - (uint32_t)sizeof(uint64_t), shift,
					 UINT64_MAX >> (field->is_signed ? 0 : shift) };
}

static bool fits(const struct rule *rule, const struct tc_format *format, struct tc_kind *kind)
{
	if (rule->system ? strcmp(rule->system, format->system) != 0 ||
				   fnmatch(rule->event, format->name, 0)
			 : strcmp(rule->event, format->name) != 0)
		return false;
	*kind = (struct tc_kind){ .role = rule->role, .format = format };
	for (size_t i = 0; i < TC_KIND_FIELDS && rule->fields[i]; i++) {
		const bool optional = *rule->fields[i] == '?';

		kind->fields[i] = tc_format_field(format, rule->fields[i] + optional);
		if (!kind->fields[i] && !optional)
			return false;
		if (kind->fields[i])
			prepare_field(kind, i);
	}
	return true;
}

struct tc_kind tc_kind_of(const struct tc_format *format)
{
	struct tc_kind kind;

	for (size_t i = 0; i < TC_COUNT(rules); i++)
		if (fits(&rules[i], format, &kind))
			return kind;
	return (struct tc_kind){ .format = format };
}
