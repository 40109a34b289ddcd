/* Who has each CPU, and why every other task has none. */
#include "base/text.h"
#include "model/trackers.h"

/* A task that has missed more than one switch in so many is not being traced. */
#define SWITCHES_PER_MISS 16

static inline void tell_wait(struct tc_task *task, struct tc_wait *wait,
			     const struct tc_mark *began, uint64_t end, uint32_t cpu, bool whole,
			     bool passes_filters)
{
	if (wait->state == TC_STATE_UNKNOWN && end == began->time)
		return;
	if (!task->pid && wait->state != TC_STATE_UNKNOWN)
		wait->state = TC_STATE_DISPLACED;
	tc_set_interval(&wait->is, task->machine, task, began, end, cpu,
			whole && wait->state != TC_STATE_UNKNOWN, passes_filters);
	TC_TELL(task->machine->model, wait, wait);
}

static void tell_unknown_wait(struct tc_task *task, uint64_t end)
{
	tell_wait(task, &(struct tc_wait){ 0 }, &task->since, end, task->cpu, false, true);
}

/* Under a pid filter, a task is seen only when it meets a traced one. */
static inline bool is_traced(const struct tc_task *task)
{
	return TC_LIKELY(!task->missing_switches) ||
	       task->missing_switches * (uint64_t)SWITCHES_PER_MISS <= task->switches;
}

/* Ends the task's time off the CPUs: with its switch-in, or without one if SCENE is NULL. */
static inline __attribute__((always_inline)) void end_wait(struct tc_task *task,
							   const struct tc_scene *scene)
{
	const struct tc_machine *machine = task->machine;
	const struct tc_wake *wake = &task->wake;
	const bool woken = wake->kind > TC_WOKEN_EARLY || (wake->kind && scene);
	/*
	 * Where switches are missing, a wait that has no end may be an untraced task's. Where CPUs
	 * are, only a wait for the CPU that it was woken on cannot hide a run elsewhere.
	 */
	const bool known = is_traced(task) &&
			   (scene || !machine->lacks_switches || task->is_followed) &&
			   tc_no_gap_since(machine, woken ? &wake->at : &task->since) &&
			   TC_LIKELY(!machine->lacks_cpus ||
				     (woken && scene && scene->cpu->number == task->cpu));
	const bool slept =
		woken ? wake->sleep_is_known && is_traced(task) && !machine->lacks_cpus : known;
	const uint32_t cpu = scene ? scene->cpu->number : task->cpu;
	const bool end_passes = scene && scene->passes_filters;
	struct tc_wait wait;

	wait.state = slept ? task->state : TC_STATE_UNKNOWN;
	wait.wake = woken ? wake : NULL;
	wait.woken = false;
	wait.left = wait.state == TC_STATE_UNKNOWN ? NULL : &task->since;
	tell_wait(task, &wait, &task->since, woken ? wake->at.time : machine->now,
		  wait.state == TC_STATE_RUNNABLE ? cpu : task->since.cpu, woken || scene,
		  task->since.passes_filters || !wait.left);
	if (woken) {
		wait.state = known ? TC_STATE_RUNNABLE : TC_STATE_UNKNOWN;
		wait.woken = true;
		tell_wait(task, &wait, &wake->at, machine->now, cpu, scene,
			  wake->at.passes_filters || end_passes || task->since.passes_filters);
	}
}

/* Ends the CPU's run. Until more is told, the task and the CPU are unknown from then on. */
static inline __attribute__((always_inline)) void
end_run(struct tc_machine *machine, struct tc_cpu *cpu, uint64_t end, bool at_switch)
{
	struct tc_task *task = cpu->running;

	end = TC_MAX(end, task->since.time);
	/* Events alone do not say that a task kept its CPU between them. */
	if (TC_LIKELY(machine->has_switches)) {
		struct tc_interval run;

		if (machine->model->listeners.run->call) {
			tc_set_interval(&run, machine, task, &task->since, end, cpu->number,
					at_switch && task->seen_starting, true);
			TC_TELL(machine->model, run, &run);
		}
		cpu->unknown_since = end;
		tc_set_mark(&task->since, end, 0, cpu->number, false);
	} else {
		cpu->unknown_since = task->since.time;
	}
	cpu->running = NULL;
	task->state = TC_STATE_UNKNOWN;
	if (!at_switch) {
		task->wake.kind = TC_NOT_WOKEN;
		if (task->vcpu)
			tc_vcpu_forget(task);
		if (cpu->current == task)
			tc_set_current(cpu, NULL);
	}
}

static void tell_unknown_run(struct tc_machine *machine, struct tc_cpu *cpu, uint64_t end)
{
	const struct tc_mark since = { .time = cpu->unknown_since };
	struct tc_interval run;

	tc_set_interval(&run, machine, NULL, &since, end, cpu->number, false, true);
	TC_TELL(machine->model, run, &run);
}

static void begin_run(struct tc_machine *machine, struct tc_cpu *cpu, struct tc_task *task,
		      uint64_t time, bool at_switch)
{
	if (TC_UNLIKELY(cpu->unknown_since < time))
		tell_unknown_run(machine, cpu, time);
	cpu->running = task;
	cpu->has_past = task->has_past = true;
	task->state = TC_STATE_RUNNING;
	task->cpu = cpu->number;
	tc_set_mark(&task->since, time, machine->epoch, cpu->number, true);
	task->seen_starting = at_switch;
	task->wake.kind = TC_NOT_WOKEN;
}

/* Our recorders hide their own events, and with them some switches. */
static bool is_recorder(const struct tc_task *task)
{
	return task && task->name->now && tc_starts_with(task->name->now->name, "trace-cmd");
}

static void miss_switch(struct tc_machine *machine, struct tc_task *gone, struct tc_task *come)
{
	if (!machine->has_switches || machine->in_gap || is_recorder(gone) || is_recorder(come))
		return;
	machine->lacks_switches = true;
	gone->missing_switches++;
	if (come)
		come->missing_switches++;
}

/* The task is seen elsewhere, so it left its CPU unseen. */
static __attribute__((noinline)) void leave_unseen(struct tc_task *task, bool is_news)
{
	struct tc_cpu *cpu = &task->machine->cpus[task->cpu];

	if (is_news)
		miss_switch(task->machine, task, NULL);
	end_run(task->machine, cpu, cpu->seen, false);
}

void tc_scheduler_witness(struct tc_machine *machine, struct tc_cpu *cpu, struct tc_task *task,
			  bool is_news)
{
	if (cpu->running == task)
		return;
	if (task->state == TC_STATE_RUNNING)
		leave_unseen(task, is_news);
	if (cpu->running) {
		if (is_news)
			miss_switch(machine, cpu->running, task);
		end_run(machine, cpu, cpu->seen, false);
	}
	/* Nothing has happened on this CPU or to this task, so it has run from the start. */
	if (!cpu->has_past && !task->has_past) {
		begin_run(machine, cpu, task, machine->start, false);
		return;
	}
	tell_unknown_wait(task, machine->now);
	if (task->vcpu)
		tc_vcpu_forget(task);
	begin_run(machine, cpu, task, machine->now, false);
}

void tc_scheduler_lose_cpu(struct tc_machine *machine, struct tc_cpu *cpu, uint64_t time)
{
	if (cpu->running)
		end_run(machine, cpu, time, false);
	cpu->has_past = true;
}

static inline void switch_out(struct tc_scene *scene, enum tc_state state, uint64_t prev_state)
{
	struct tc_task *task = scene->task;

	if (TC_UNLIKELY(scene->cpu->waiting_vcpus))
		tc_vcpus_split_steal(scene);
	if (TC_UNLIKELY(task->vcpu))
		tc_vcpu_leaves(scene, task, state);
	task->priority = (int32_t)tc_scene_field(scene, 2);
	end_run(scene->machine, scene->cpu, scene->machine->now, true);
	tc_mark_now(&task->since, scene);
	task->prev_state = prev_state;
	task->switches++;
	if (state != TC_STATE_DEAD)
		task->state = state;
	if (TC_UNLIKELY(task->wake.kind)) {
		task->wake.kind = state == TC_STATE_RUNNABLE ? TC_NOT_WOKEN : TC_WOKEN_EARLY;
		task->wake.at = task->since;
		task->wake.sleep_is_known = true;
	}
}

void tc_track_switch(struct tc_scene *scene)
{
	struct tc_machine *machine = scene->machine;
	struct tc_cpu *cpu = scene->cpu;
	const uint64_t prev_state = tc_scene_field(scene, 1);
	const int32_t next_pid = (int32_t)tc_scene_field(scene, 0);
	enum tc_state state = tc_task_state(&machine->states, prev_state);
	struct tc_task *next;

	if (TC_UNLIKELY(state == TC_STATE_DEAD) &&
	    (!scene->task->pid || next_pid == scene->task->pid))
		state = TC_STATE_SLEEPING;
	machine->has_switches = true;
	cpu->previous_pid = scene->task->pid;
	if (machine->schedules)
		switch_out(scene, state, prev_state);
	if (TC_UNLIKELY(state == TC_STATE_DEAD))
		tc_task_die(scene->task);
	next = next_pid == scene->task->pid ? scene->task
					    : tc_task_living(machine, next_pid, cpu->number);
	if (machine->schedules && TC_LIKELY(next)) {
		if (TC_UNLIKELY(next->state == TC_STATE_RUNNING))
			leave_unseen(next, true);
		next->priority = (int32_t)tc_scene_field(scene, 3);
		end_wait(next, scene);
		if (TC_UNLIKELY(next->vcpu))
			tc_vcpu_arrives(scene, next);
		begin_run(machine, cpu, next, machine->now, true);
	}
	tc_set_current(cpu, next);
}

static inline void set_waker(struct tc_waker *waker, const struct tc_scene *scene)
{
	const char *interrupt = tc_interrupt_of(scene);

	waker->time = scene->machine->now;
	waker->cpu = scene->cpu->number;
	/* sched_wakeup may fire on the woken task's CPU, in an interrupt or from idle. */
	waker->interrupt = scene->kind->role == TC_ROLE_WAKEUP ? NULL : interrupt;
	if (!interrupt && scene->task->pid)
		waker->task = tc_who_of(scene->task);
	else
		waker->task = (struct tc_who){ 0 };
}

static inline void set_cpu(struct tc_task *task, const struct tc_scene *scene, size_t field)
{
	const uint64_t cpu = tc_scene_field(scene, field);

	if (!scene->kind->fields[field] || cpu >= scene->machine->cpu_count)
		return;
	task->cpu = (uint32_t)cpu;
	/* sched_waking names the CPU that the task last had, which may be offline by now. */
	if (TC_UNLIKELY(scene->machine->cpus[cpu].is_silent) && scene->kind->role != TC_ROLE_WAKING)
		scene->machine->lacks_cpus = true;
}

void tc_track_wake(struct tc_scene *scene)
{
	const enum tc_role role = scene->kind->role;
	const int32_t pid = (int32_t)tc_scene_field(scene, 0);
	struct tc_task *task;
	struct tc_wake *wake;
	bool follows_waking;

	if (pid <= 0 || (scene->kind->fields[2] && !tc_scene_field(scene, 2)))
		return;
	task = pid == scene->task->pid ? scene->task
				       : tc_task_living(scene->machine, pid, scene->cpu->number);
	if (!task || task->state == TC_STATE_DEAD)
		return;
	wake = &task->wake;
	scene->latest->subject = pid;
	/* A task that is woken on its CPU may yet leave it, unless sched_wakeup finds it there too.
	 */
	if (task->state == TC_STATE_RUNNING) {
		wake->kind = role == TC_ROLE_WAKING ? TC_WOKEN_EARLY : TC_NOT_WOKEN;
		set_waker(&wake->waker, scene);
		return;
	}
	follows_waking = role == TC_ROLE_WAKEUP && wake->kind && wake->kind <= TC_WOKEN_BY_WAKING &&
			 tc_no_gap_since(scene->machine, &wake->at);
	if (!follows_waking)
		set_waker(&wake->waker, scene);
	/* To be woken twice, it must have run unseen. */
	wake->sleep_is_known =
		(follows_waking ? wake->sleep_is_known : wake->kind <= TC_WOKEN_EARLY) &&
		tc_no_gap_since(scene->machine, &task->since);
	wake->kind = role == TC_ROLE_WAKING   ? TC_WOKEN_BY_WAKING
		     : role == TC_ROLE_WAKEUP ? TC_WOKEN_BY_WAKEUP
					      : TC_WOKEN_AS_NEW;
	tc_mark_now(&wake->at, scene);
	if (role == TC_ROLE_WAKEUP_NEW && !task->has_past)
		task->since = wake->at;
	task->has_past |= role == TC_ROLE_WAKEUP_NEW;
	set_cpu(task, scene, 1);
	if (TC_UNLIKELY(task->vcpu))
		tc_vcpu_queues(task, follows_waking);
}

void tc_track_migration(struct tc_scene *scene)
{
	const int32_t pid = (int32_t)tc_scene_field(scene, 0);
	struct tc_task *task = pid > 0 ? tc_machine_task(scene->machine, pid, 0) : NULL;

	if (!task || task->state == TC_STATE_RUNNING)
		return;
	set_cpu(task, scene, 1);
	if (task->vcpu && task->vcpu->now.state == TC_VCPU_STOLEN &&
	    task->wake.kind != TC_WOKEN_BY_WAKING)
		tc_vcpu_queues(task, false);
}

void tc_scheduler_cut(struct tc_task *task)
{
	struct tc_machine *machine = task->machine;

	if (!machine->schedules || task->state == TC_STATE_DEAD)
		return;
	if (task->state == TC_STATE_RUNNING)
		leave_unseen(task, false);
	end_wait(task, NULL);
}

void tc_scheduler_finish(struct tc_machine *machine)
{
	/* Where switches are missing, the one that ended a run may be too. */
	const bool lasts = !machine->lacks_switches && !machine->in_gap;

	for (uint32_t i = 0; machine->schedules && machine->started && i < machine->cpu_count;
	     i++) {
		struct tc_cpu *cpu = &machine->cpus[i];

		tc_scheduler_lose_cpu(machine, cpu,
				      lasts && !is_recorder(cpu->running) ? machine->now
									  : cpu->seen);
		if (cpu->unknown_since < machine->now)
			tell_unknown_run(machine, cpu, machine->now);
	}
}
