#include "support/machine_simulator.h"

#include <stdio.h>

#include "support/trace_kinds.h"

struct task {
	enum tc_state state;
	uint32_t cpu;
	uint64_t in_syscall;
	unsigned depth, lifetime;
};

struct machine {
	struct simulation *truth;
	unsigned seed;
	uint64_t tick;
	int occupant[SIMULATED_CPUS];
	struct task tasks[SIMULATED_PIDS];
	enum tc_vcpu_state vcpu;
};

static unsigned pick(struct machine *machine, unsigned below)
{
	return (unsigned)rand_r(&machine->seed) % below;
}

/* Notes what holds until the next event. */
static void pass_time(struct machine *machine)
{
	struct simulation *truth = machine->truth;

	for (unsigned n = 1 + pick(machine, 6); n && machine->tick < SIMULATED_TICKS;
	     n--, machine->tick++) {
		for (uint32_t cpu = 0; cpu < SIMULATED_CPUS; cpu++)
			truth->occupant[cpu][machine->tick] = machine->occupant[cpu];
		for (int pid = 1; pid < SIMULATED_PIDS; pid++) {
			truth->state[pid][machine->tick] = machine->tasks[pid].state;
			truth->in_syscall[pid][machine->tick] = machine->tasks[pid].in_syscall;
		}
		truth->vcpu[machine->tick] = machine->vcpu;
	}
}

/* VALUES makes "field=value" words, separated by spaces. */
static TC_PRINTF(4, 5) void fire(struct machine *machine, uint32_t cpu, const char *name,
				 const char *values, ...)
{
	struct simulated_event *event;
	char text[256], *rest = text;
	va_list arguments;

	pass_time(machine);
	if (!(event = TC_PUSH(&machine->truth->events)))
		trace_abort("out of memory");
	*event = (struct simulated_event){ cpu, SIMULATED_START + machine->tick,
					   machine->occupant[cpu], name };
	va_start(arguments, values);
	vsnprintf(text, sizeof(text), values, arguments);
	va_end(arguments);
	for (size_t i = 0; rest; i++)
		snprintf(event->values[i], sizeof(event->values[i]), "%s", strsep(&rest, " "));
}

static int find(struct machine *machine, enum tc_state state)
{
	for (unsigned i = 0, first = pick(machine, SIMULATED_PIDS); i < SIMULATED_PIDS; i++) {
		const int pid = (int)((first + i) % SIMULATED_PIDS);

		if (pid && machine->tasks[pid].state == state)
			return pid;
	}
	return 0;
}

static void switch_out(struct machine *machine, uint32_t cpu, enum tc_state state)
{
	static const int bits[] = { [TC_STATE_RUNNABLE] = 256,
				    [TC_STATE_SLEEPING] = 1,
				    [TC_STATE_BLOCKED] = 2,
				    [TC_STATE_DEAD] = 16 };
	const int prev = machine->occupant[cpu], next = find(machine, TC_STATE_RUNNABLE);

	if (!next && state == TC_STATE_RUNNABLE)
		return;
	if (next && machine->tasks[next].cpu != cpu)
		fire(machine, cpu, "sched_migrate_task", "pid=%d dest_cpu=%u", next, cpu);
	fire(machine, cpu, "sched_switch",
	     "prev_pid=%d prev_comm=t%u prev_state=%d next_pid=%d next_comm=t%u", prev,
	     machine->tasks[prev].lifetime, bits[state], next, machine->tasks[next].lifetime);
	machine->tasks[prev].state = state;
	machine->tasks[next].state = TC_STATE_RUNNING;
	machine->tasks[next].cpu = cpu;
	machine->occupant[cpu] = next;
	if (prev == SIMULATED_VCPU)
		machine->vcpu = state == TC_STATE_RUNNABLE   ? TC_VCPU_STOLEN
				: state == TC_STATE_SLEEPING ? TC_VCPU_HALTED
							     : TC_VCPU_EXIT;
	if (next == SIMULATED_VCPU)
		machine->vcpu = TC_VCPU_EXIT;
}

static void wake(struct machine *machine, uint32_t cpu, int flags)
{
	const int pid = find(machine, pick(machine, 2) ? TC_STATE_SLEEPING : TC_STATE_BLOCKED);
	struct task *task = &machine->tasks[pid];

	if (!pid)
		return;
	fire(machine, cpu, "sched_waking", "pid=%d target_cpu=%u common_flags=%d", pid, task->cpu,
	     flags);
	task->cpu = pick(machine, SIMULATED_CPUS);
	fire(machine, cpu, "sched_wakeup", "pid=%d target_cpu=%u common_flags=%d", pid, task->cpu,
	     flags);
	task->state = TC_STATE_RUNNABLE;
	if (pid == SIMULATED_VCPU)
		machine->vcpu = TC_VCPU_STOLEN;
}

static void give_birth(struct machine *machine, uint32_t cpu)
{
	const int pid = find(machine, TC_STATE_DEAD);
	const unsigned lifetime = (unsigned)machine->tick;

	if (!pid)
		return;
	fire(machine, cpu, "task_newtask", "pid=%d comm=t%u", pid, lifetime);
	fire(machine, cpu, "sched_wakeup_new", "pid=%d target_cpu=%u", pid, cpu);
	machine->tasks[pid] = (struct task){ TC_STATE_RUNNABLE, cpu, .lifetime = lifetime };
}

static void work(struct machine *machine, uint32_t cpu, struct task *task)
{
	if (task->depth && pick(machine, 2)) {
		task->depth--;
		fire(machine, cpu, "funcgraph_exit", "func=%u depth=%u", 0x1000 + task->depth,
		     task->depth);
	} else if (task->depth < 3 && task->in_syscall && pick(machine, 2)) {
		fire(machine, cpu, "funcgraph_entry", "func=%u depth=%u", 0x1000 + task->depth,
		     task->depth);
		task->depth++;
	} else if (!task->depth) {
		fire(machine, cpu, task->in_syscall ? "sys_exit" : "sys_enter", "id=3");
		task->in_syscall = task->in_syscall ? 0 : SIMULATED_START + machine->tick;
	}
}

static void step(struct machine *machine)
{
	const uint32_t cpu = pick(machine, SIMULATED_CPUS);
	const int pid = machine->occupant[cpu];
	const unsigned choice = pick(machine, 20);

	if (pid == SIMULATED_VCPU && (machine->vcpu == TC_VCPU_GUEST || choice >= 12)) {
		fire(machine, cpu, machine->vcpu == TC_VCPU_GUEST ? "kvm_exit" : "kvm_entry",
		     "exit_reason=%u", choice % 2);
		machine->vcpu = machine->vcpu == TC_VCPU_GUEST ? TC_VCPU_EXIT : TC_VCPU_GUEST;
	} else if (choice < 2) {
		fire(machine, cpu, "irq_handler_entry", "irq=7 name=disk common_flags=8");
		wake(machine, cpu, TC_FLAG_HARD_INTERRUPT);
		fire(machine, cpu, "irq_handler_exit", "irq=7 common_flags=8");
	} else if (!pid || choice < 4) {
		switch_out(machine, cpu, TC_STATE_RUNNABLE);
	} else if (choice < 7) {
		switch_out(machine, cpu, choice == 4 ? TC_STATE_BLOCKED : TC_STATE_SLEEPING);
	} else if (choice < 11) {
		wake(machine, cpu, 0);
	} else if (choice == 11 && pid != SIMULATED_VCPU && pick(machine, 3) == 0) {
		switch_out(machine, cpu, TC_STATE_DEAD);
	} else if (choice == 11) {
		give_birth(machine, cpu);
	} else {
		work(machine, cpu, &machine->tasks[pid]);
	}
}

struct simulation *simulate(unsigned seed)
{
	struct machine machine = { calloc(1, sizeof(*machine.truth)), seed,
				   .vcpu = TC_VCPU_HALTED };

	if (!machine.truth)
		trace_abort("out of memory");
	for (int pid = 1; pid < SIMULATED_PIDS; pid++)
		machine.tasks[pid].state = TC_STATE_SLEEPING;
	/* One task is on its CPU before the trace begins. */
	machine.occupant[1] = 2;
	machine.tasks[2] = (struct task){ TC_STATE_RUNNING, 1 };
	while (machine.tick < SIMULATED_TICKS - 100)
		step(&machine);
	return machine.truth;
}

void simulation_free(struct simulation *simulation)
{
	free(simulation->events.items);
	free(simulation);
}

struct trace_builder *simulation_trace(const struct simulation *simulation,
				       struct simulated_loss loss)
{
	static const char *const kinds[][3] = {
		{ "sched", "sched_wakeup_new", "pid_t pid; int target_cpu" },
		{ "sched", "sched_migrate_task", "pid_t pid; int dest_cpu" },
		{ "task", "task_newtask", "pid_t pid; char comm[16]; unsigned long clone_flags" },
		{ "irq", "irq_handler_entry", "int irq; __data_loc char[] name" },
		{ "irq", "irq_handler_exit", "int irq" },
		{ "raw_syscalls", "sys_enter", "long id" },
		{ "raw_syscalls", "sys_exit", "long id; long ret" },
		{ "kvm", "kvm_entry", "unsigned int exit_reason" },
		{ "kvm", "kvm_exit", "unsigned int exit_reason" },
	};
	struct trace_builder *trace =
		trace_new((struct trace_shape){ .page_size = 512, .cpus = SIMULATED_CPUS });
	bool marked = false;

	for (size_t i = 0; i < TC_COUNT(kinds); i++)
		trace_define(trace, kinds[i][0], kinds[i][1], kinds[i][2], "\"\"");
	for (size_t i = 0; i < simulation->events.count; i++) {
		const struct simulated_event *event = &simulation->events.items[i];
		const char *values[TC_COUNT(event->values) + 1] = { 0 };

		if (event->cpu == loss.cpu && event->time >= loss.from && event->time <= loss.to) {
			if (!marked)
				trace_lose(trace, loss.cpu, -1);
			marked = true;
			continue;
		}
		for (size_t v = 0; v < TC_COUNT(event->values) && event->values[v][0]; v++)
			values[v] = event->values[v];
		trace_event_list(trace, (struct trace_when){ event->cpu, event->time, event->pid },
				 event->name, values);
	}
	return trace;
}
