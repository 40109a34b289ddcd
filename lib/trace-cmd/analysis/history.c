#include "analysis/history.h"

#include "base/text.h"

/* A guest takes a pending interrupt well within this time of getting its CPU back. */
#define RESUMING_NS UINT64_C(5000000)
/* From sched_waking to sched_wakeup. A shorter time is not worth a stretch of its own. */
#define SHORTEST_TRANSIT_NS 100000

static inline void push(struct tc_history *history, struct tc_timeline *timeline,
			const struct tc_stretch *stretch)
{
	struct tc_stretch *slot;

	if (stretch->end <= stretch->start)
		return;
	slot = TC_LIKELY(timeline->count < timeline->capacity) ? &timeline->items[timeline->count++]
							       : TC_PUSH(timeline);
	if (TC_LIKELY(slot))
		*slot = *stretch;
	else
		tc_model_fail(history->model);
	history->stretches++;
}

static inline void add_state(struct tc_history *history, struct tc_task_history *task,
			     const struct tc_stretch *stretch)
{
	push(history, &task->states, stretch);
	if (stretch->end > stretch->start)
		history->listener.stretch(history->listener.context, task, stretch);
}

static struct tc_cpu_history *guest_cpu_of(const struct tc_history *history,
					   const struct tc_task *task)
{
	for (size_t i = 0; i < history->machine_count; i++) {
		const struct tc_machine *guest = tc_model_machine(history->model, i);

		for (uint32_t cpu = 0; guest->host == task->machine && cpu < guest->cpu_count;
		     cpu++)
			if (task->pid && guest->cpus[cpu].host_thread == task->pid)
				return tc_history_cpu(history, guest, cpu);
	}
	return NULL;
}

static __attribute__((noinline)) struct tc_task_history *add_task(struct tc_history *history,
								  struct tc_task *task)
{
	struct tc_task_history *past = tc_map_obtain(&history->tasks, task->id, sizeof(*past));

	if (!past) {
		tc_model_fail(history->model);
		return NULL;
	}
	past->machine = task->machine;
	past->living = task;
	past->guest_cpu = guest_cpu_of(history, task);
	/* So that many short-lived tasks cannot outgrow the limit. */
	history->stretches += sizeof(*past) / sizeof(struct tc_stretch) + 16;
	return task->notes[history->slot] = past;
}

static inline struct tc_task_history *past_of(struct tc_history *history, struct tc_task *task)
{
	return TC_LIKELY(task->notes[history->slot]) ? task->notes[history->slot]
						     : add_task(history, task);
}

static inline struct tc_stretch run_of(const struct tc_task *task, uint64_t start, uint64_t end,
				       uint32_t cpu)
{
	return (struct tc_stretch){ start,
				    end,
				    tc_who_of(task),
				    .cpu = (uint16_t)cpu,
				    .priority = (int16_t)task->priority,
				    .state = TC_STATE_RUNNING };
}

static void on_run(void *context, const struct tc_interval *run)
{
	struct tc_history *history = context;
	struct tc_task_history *past;
	struct tc_stretch stretch;

	if (!run->task)
		return;
	stretch = run_of(run->task, run->start, run->end, run->cpu);
	push(history, &tc_history_cpu(history, run->machine, run->cpu)->runs, &stretch);
	if (run->task->pid && (past = past_of(history, run->task)))
		add_state(history, past, &stretch);
}

/* Each CPU answers for the part of the wait that was spent on its queue. */
static void add_runnable(struct tc_history *history, struct tc_task_history *past,
			 const struct tc_wait *wait, struct tc_stretch stretch)
{
	/* sched_waking comes before the CPU is chosen. */
	const bool only_waking = wait->woken && wait->wake->kind <= TC_WOKEN_BY_WAKING;
	uint16_t last = past->move_count ? past->moves[past->move_count - 1].cpu : stretch.cpu;

	if (wait->woken && wait->wake->kind == TC_WOKEN_AS_NEW) {
		past->states.count = 0;
		push(history, &past->states,
		     &(struct tc_stretch){ 0, stretch.start, wait->wake->waker.task,
					   .state = TC_STATE_SLEEPING, .via = TC_VIA_FORK });
	}
	if (last != stretch.cpu)
		last = only_waking ? stretch.cpu : TC_NO_CPU;
	stretch.preempted = !wait->woken;
	stretch.stack = wait->woken ? NULL : stretch.stack;
	for (size_t i = 1; i < past->move_count; i++) {
		stretch.end = TC_MAX(past->moves[i].time, stretch.start);
		stretch.cpu = past->moves[i - 1].cpu;
		add_state(history, past, &stretch);
		stretch.start = stretch.end;
	}
	stretch.end = wait->is.end;
	stretch.cpu = last;
	add_state(history, past, &stretch);
}

static bool waits_for_lock(const struct tc_task *task)
{
	for (size_t i = 0; i < task->pairs.count; i++)
		if (task->machine->pair_rules.items[task->pairs.items[i].rule].kind == TC_PAIR_LOCK)
			return true;
	return false;
}

static void add_sleep(struct tc_history *history, struct tc_task_history *past,
		      const struct tc_wait *wait, struct tc_stretch stretch)
{
	static const struct tc_origin none;
	struct tc_task *task = wait->is.task;
	const struct tc_waker *waker = wait->wake ? &wait->wake->waker : NULL;
	const struct tc_origin *origin =
		waker && past->woken_by.time == waker->time ? &past->woken_by : &none;
	const uint64_t sent = waker && waker->time + SHORTEST_TRANSIT_NS <= stretch.end
				      ? TC_MAX(waker->time, stretch.start)
				      : stretch.end;
	uint64_t due = origin->due ? TC_MAX(origin->due, stretch.start) : sent;

	stretch.call = task->syscall.open ? tc_machine_syscall(task->machine, task->syscall.number)
					  : tc_stack_syscall(task->machine, stretch.stack);
	stretch.for_lock = past->boosts_holder || waits_for_lock(task);
	stretch.via = (uint8_t)origin->via;
	history->origins[task->machine->index].has_sleep_stacks |= stretch.stack != NULL;
	if (waker) {
		stretch.by = waker->task;
		stretch.name = origin->via ? origin->name : waker->interrupt;
		stretch.cpu = (uint16_t)waker->cpu;
	}
	if (!stretch.via && stretch.name && stretch.call && strstr(stretch.call, "nanosleep"))
		stretch.via = TC_VIA_OWN_TIMER;
	if (origin->asker.id && origin->asker.id != task->id && origin->asked_at > stretch.start)
		push(history, &past->origins,
		     &(struct tc_stretch){ stretch.start, stretch.end, origin->asker,
					   .asked_at = origin->asked_at });
	if (origin->due_is_bound)
		due = TC_MAX(due, stretch.start + past->usual_sleep);
	else if (stretch.name)
		past->usual_sleep = due - stretch.start;
	stretch.end = TC_MIN(due, sent);
	add_state(history, past, &stretch);
	stretch.start = stretch.end;
	stretch.end = sent;
	stretch.late = true;
	stretch.maybe_late = origin->due_is_bound;
	add_state(history, past, &stretch);
	if (waker && sent < wait->is.end)
		add_state(history, past,
			  &(struct tc_stretch){ sent, wait->is.end, .cpu = wait->wake->at.cpu,
						.priority = stretch.priority,
						.state = stretch.state, .late = true,
						.in_transit = true });
}

static void on_wait(void *context, const struct tc_wait *wait)
{
	struct tc_history *history = context;
	struct tc_task *task = wait->is.task;
	struct tc_task_history *past = task->pid ? past_of(history, task) : NULL;
	const struct tc_stretch stretch = {
		wait->is.start,
		wait->is.end,
		.stack = wait->left ? wait->left->stack : NULL,
		.cpu = (uint16_t)wait->is.cpu,
		.priority = (int16_t)task->priority,
		.state = (uint8_t)wait->state,
	};

	if (!past)
		return;
	if (wait->state == TC_STATE_RUNNABLE)
		add_runnable(history, past, wait, stretch);
	else if (wait->state == TC_STATE_UNKNOWN)
		add_state(history, past, &stretch);
	else
		add_sleep(history, past, wait, stretch);
	past->boosts_holder = false;
}

/* Those inside it have been added already: it takes the gaps between them. */
static void on_interrupt(void *context, const struct tc_interrupt *interrupt)
{
	struct tc_history *history = context;
	const struct tc_interval *is = &interrupt->is;
	struct tc_timeline *timeline = &tc_history_cpu(history, is->machine, is->cpu)->interrupts;
	const struct tc_open_interrupt *open = is->machine->cpus[is->cpu].interrupts;
	struct tc_stretch own = { is->start, .name = interrupt->open->name }, inner[8];
	struct tc_task_history *past;
	size_t count = 0;

	if (!is->whole)
		return;
	while (timeline->count && timeline->items[timeline->count - 1].start >= is->start &&
	       count < TC_COUNT(inner))
		inner[count++] = timeline->items[--timeline->count];
	history->stretches -= count;
	if (timeline->count)
		own.start = TC_MAX(own.start, timeline->items[timeline->count - 1].end);
	while (count--) {
		own.end = inner[count].start;
		push(history, timeline, &own);
		push(history, timeline, &inner[count]);
		own.start = inner[count].end;
	}
	own.end = is->end;
	push(history, timeline, &own);
	while (open < interrupt->open && !open->name)
		open++;
	if (history->listener.held_up && open == interrupt->open && is->task->pid &&
	    (past = past_of(history, is->task)))
		history->listener.held_up(history->listener.context, past, is->start, is->end,
					  tc_interval_length(is));
}

static void on_vcpu(void *context, const struct tc_vcpu_interval *interval)
{
	struct tc_history *history = context;
	const struct tc_interval *is = &interval->is;
	struct tc_task_history *past = past_of(history, is->task);
	struct tc_cpu_history *cpu = past ? past->guest_cpu : NULL;

	if (!cpu || interval->state == TC_VCPU_GUEST)
		return;
	push(history, &cpu->host,
	     &(struct tc_stretch){ is->start, is->end, interval->by, interval->reason,
				   .cpu = (uint16_t)is->cpu, .state = (uint8_t)interval->state });
	if (interval->state == TC_VCPU_HALTED)
		cpu->stolen = 0;
	if (interval->state != TC_VCPU_STOLEN)
		return;
	if (!cpu->stolen || is->start > cpu->stolen_until + RESUMING_NS) {
		cpu->stolen_from = is->start;
		cpu->stolen = 0;
	}
	cpu->stolen += tc_interval_length(is);
	cpu->stolen_until = is->end;
}

static void on_vcpu_exit(void *context, const struct tc_vcpu_exit *exit)
{
	struct tc_history *history = context;
	struct tc_task_history *past = past_of(history, exit->is.task);
	struct tc_cpu_history *cpu = past ? past->guest_cpu : NULL;
	struct tc_task *stalled = cpu ? cpu->machine->cpus[cpu->number].running : NULL;

	if (history->listener.held_up && stalled && stalled->pid &&
	    (past = past_of(history, stalled)))
		history->listener.held_up(history->listener.context, past, exit->is.start,
					  exit->is.end,
					  exit->times[TC_VCPU_STOLEN] + exit->times[TC_VCPU_EXIT] +
						  exit->times[TC_VCPU_MONITOR]);
}

static void on_pair(void *context, const struct tc_pair *pair)
{
	tc_wake_origins_pair(&((struct tc_history *)context)->origins[pair->is.machine->index],
			     pair);
}

static void note_queue(struct tc_task_history *past, bool is_first)
{
	if (is_first)
		past->move_count = 0;
	if (past->move_count == TC_MOST_MOVES)
		past->moves[--past->move_count - 1].cpu = TC_NO_CPU;
	past->moves[past->move_count].time = past->machine->now;
	past->moves[past->move_count++].cpu = (uint16_t)past->living->cpu;
}

static void see_wake(struct tc_history *history, const struct tc_scene *scene, struct tc_task *task,
		     struct tc_task_history *past)
{
	const struct tc_cpu_history *cpu =
		tc_history_cpu(history, scene->machine, scene->cpu->number);
	const struct tc_task_history *waker = past_of(history, scene->task);
	const uint64_t now = scene->machine->now;
	struct tc_origin *origin = &past->woken_by;

	note_queue(past, true);
	if (task->wake.waker.time != now || !waker ||
	    (origin->time == now && scene->kind->role == TC_ROLE_WAKEUP))
		return;
	*origin =
		tc_wake_origin(&history->origins[scene->machine->index], scene, task, &waker->work);
	/* An interrupt that comes as soon as the host gives the CPU back has been pending. */
	if (!origin->due && task->wake.waker.interrupt && cpu->stolen &&
	    now - TC_MIN(now, cpu->stolen_until) <= TC_MIN(RESUMING_NS, cpu->stolen / 2)) {
		origin->due = cpu->stolen_from;
		origin->due_is_bound = true;
	}
}

static void free_task(void *pointer)
{
	struct tc_task_history *past = pointer;

	free(past->states.items);
	free(past->origins.items);
	free(past->note);
	free(past);
}

static __attribute__((noinline)) void forget_older_half(struct tc_history *history, uint64_t now)
{
	const uint64_t time = history->half_time;
	struct tc_map kept = { 0 };

	history->listener.forgetting(history->listener.context, time);
	for (size_t i = 0; i < history->tasks.capacity; i++) {
		struct tc_task_history *past = history->tasks.slots[i].value;

		if (!past)
			continue;
		tc_timeline_forget(&past->states, time);
		tc_timeline_forget(&past->origins, time);
		if (!past->living && !past->states.count)
			free_task(past);
		else if (!tc_map_put(&kept, history->tasks.slots[i].key, past))
			tc_model_fail(history->model);
	}
	tc_map_free(&history->tasks, NULL);
	history->tasks = kept;
	for (size_t i = 0; i < history->machine_count; i++) {
		for (struct tc_cpu_history *cpu = history->cpus[i]; cpu->machine; cpu++) {
			tc_timeline_forget(&cpu->runs, time);
			tc_timeline_forget(&cpu->interrupts, time);
			tc_timeline_forget(&cpu->host, time);
		}
	}
	history->stretches = history->most_stretches / 2;
	history->forgotten_until = time;
	history->half_time = now;
}

static void see_scheduling(struct tc_history *history, const struct tc_scene *scene)
{
	const enum tc_role role = scene->kind->role;
	struct tc_task *task =
		role == TC_ROLE_SWITCH || role == TC_ROLE_PRIORITY
			? scene->task
			: tc_machine_task(scene->machine,
					  (int32_t)tc_scene_number(scene, scene->kind->fields[0]),
					  0);
	struct tc_task_history *past = task && task->pid ? past_of(history, task) : NULL;

	if (!past)
		return;
	if (role == TC_ROLE_PRIORITY)
		past->boosts_holder =
			(int32_t)tc_scene_number(scene, scene->kind->fields[0]) != task->pid;
	else if (role == TC_ROLE_SWITCH || role == TC_ROLE_MIGRATE)
		note_queue(past, role == TC_ROLE_SWITCH);
	else
		see_wake(history, scene, task, past);
}

static void on_event(void *context, const struct tc_scene *scene)
{
	struct tc_history *history = context;
	struct tc_wake_origins *origins = &history->origins[scene->machine->index];
	const enum tc_role role = scene->kind->role;
	struct tc_task_history *past;

	if (TC_UNLIKELY(!scene->task || scene->is_copy))
		return;
	if (role >= TC_ROLE_SWITCH && role <= TC_ROLE_PRIORITY)
		see_scheduling(history, scene);
	if (!tc_wake_origins_want(origins, scene))
		return;
	if ((past = past_of(history, scene->task)))
		tc_wake_origins_see(origins, scene, &past->work);
	if (TC_UNLIKELY(history->stretches >= history->most_stretches / 2 && !history->half_time))
		history->half_time = scene->machine->now;
	else if (TC_UNLIKELY(history->stretches >= history->most_stretches))
		forget_older_half(history, scene->machine->now);
}

static void on_task_gone(void *context, struct tc_task *task)
{
	const struct tc_history *history = context;
	struct tc_task_history *past = task->notes[history->slot];

	if (past) {
		history->listener.task_gone(history->listener.context, past);
		past->living = NULL;
	}
}

int tc_history_start(struct tc_history *history, struct tc_model *model, struct tc_error *err)
{
	const struct tc_observer observer = {
		history,
		on_event,
		on_run,
		on_wait,
		on_interrupt,
		.vcpu = on_vcpu,
		.vcpu_exit = on_vcpu_exit,
		.pair = on_pair,
		.task_gone = on_task_gone,
		.subjects = TC_SUBJECT_STACKS | TC_SUBJECT_SYSCALLS,
	};
	const size_t count = tc_model_machine_count(model);

	history->model = model;
	history->cpus = calloc(count + 1, sizeof(void *));
	history->origins = calloc(count + 1, sizeof(*history->origins));
	if (!history->cpus || !history->origins)
		return tc_fail_memory(err);
	if ((history->slot = tc_model_observe(model, &observer, err)) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		struct tc_machine *machine = tc_model_machine(model, i);

		if (!(history->cpus[i] =
			      tc_allocate((machine->cpu_count + 1) * sizeof(**history->cpus), err)))
			return -1;
		history->machine_count++;
		for (uint32_t cpu = 0; cpu < machine->cpu_count; cpu++)
			history->cpus[i][cpu] = (struct tc_cpu_history){ machine, cpu };
		if (tc_wake_origins_start(&history->origins[i], machine, history->slot, err))
			return -1;
	}
	return 0;
}

void tc_history_free(struct tc_history *history)
{
	for (size_t i = 0; i < history->machine_count; i++) {
		for (struct tc_cpu_history *cpu = history->cpus[i]; cpu->machine; cpu++) {
			free(cpu->runs.items);
			free(cpu->interrupts.items);
			free(cpu->host.items);
		}
		free(history->cpus[i]);
		tc_wake_origins_free(&history->origins[i]);
	}
	free(history->cpus);
	free(history->origins);
	tc_map_free(&history->tasks, free_task);
}

static struct tc_stretch open_run(const struct tc_task *task)
{
	if (!task || task->state != TC_STATE_RUNNING)
		return (struct tc_stretch){ 0 };
	/* While events are being lost, it is known only as far as its CPU's latest. */
	return run_of(task, task->since.time,
		      task->machine->in_gap ? task->machine->cpus[task->cpu].seen : UINT64_MAX,
		      task->cpu);
}

struct tc_timeline_walk tc_history_states(const struct tc_task_history *task, uint64_t from,
					  uint64_t to)
{
	static const struct tc_timeline forgotten;
	struct tc_timeline_walk walk =
		tc_timeline_walk(task ? &task->states : &forgotten, from, to);

	walk.open = open_run(task ? task->living : NULL);
	return walk;
}

struct tc_timeline_walk tc_history_runs(const struct tc_cpu_history *cpu, uint64_t from,
					uint64_t to)
{
	struct tc_timeline_walk walk = tc_timeline_walk(&cpu->runs, from, to);

	walk.open = open_run(cpu->machine->cpus[cpu->number].running);
	return walk;
}
