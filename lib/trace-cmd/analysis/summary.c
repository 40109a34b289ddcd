#include "analysis/summary.h"

#include "base/hash.h"

#define MOST_THIEVES_PER_EXIT 8

struct task_note {
	struct tc_summary_task row;
	/* Of a vCPU's present exit. */
	struct theft {
		struct tc_who by;
		uint64_t time;
	} thefts[MOST_THIEVES_PER_EXIT];
	bool is_stolen_from;
};

static struct tc_machine_summary *part_of(const struct tc_summary *summary,
					  const struct tc_machine *machine)
{
	return &summary->machines[machine->index];
}

static void *obtain(const struct tc_summary *summary, struct tc_map *map, uint64_t key, size_t size)
{
	void *item = tc_map_obtain(map, key, size);

	if (!item)
		tc_model_fail(summary->model);
	return item;
}

static bool is_busier(const struct tc_summary_task *a, const struct tc_summary_task *b,
		      bool by_time)
{
	const uint64_t left = by_time ? a->run_time : a->events,
		       right = by_time ? b->run_time : b->events;

	return left != right ? left > right : left && a->who.pid < b->who.pid;
}

static void rank(struct tc_summary_task *busiest, const struct tc_summary_task *row, bool by_time)
{
	for (size_t place = TC_BUSIEST_KEPT; place && is_busier(row, &busiest[place - 1], by_time);
	     place--) {
		if (place < TC_BUSIEST_KEPT)
			busiest[place] = busiest[place - 1];
		busiest[place - 1] = *row;
	}
}

static void end_row(struct tc_machine_summary *part, const struct tc_summary_task *row)
{
	struct tc_summary_task merged = *row;

	rank(part->by_run_time, row, true);
	/* All CPUs' idle tasks make one row. */
	for (size_t i = 0; !row->who.pid && i < TC_BUSIEST_KEPT; i++) {
		if (!part->by_events[i].events || part->by_events[i].who.pid)
			continue;
		merged.events += part->by_events[i].events;
		memmove(&part->by_events[i], &part->by_events[i + 1],
			(TC_BUSIEST_KEPT - 1 - i) * sizeof(merged));
		part->by_events[TC_BUSIEST_KEPT - 1] = (struct tc_summary_task){ 0 };
		break;
	}
	rank(part->by_events, &merged, false);
}

static __attribute__((noinline)) struct task_note *
begin_row(const struct tc_summary *summary, struct tc_task *task, const struct tc_comm *comm)
{
	struct task_note *note = task->notes[summary->slot];

	if (!note && !(note = task->notes[summary->slot] = calloc(1, sizeof(*note)))) {
		tc_model_fail(summary->model);
		return NULL;
	}
	/* What it did before its name was first told was done under that name. */
	if (note->row.who.comm) {
		end_row(part_of(summary, task->machine), &note->row);
		note->row = (struct tc_summary_task){ 0 };
	}
	note->row.who = (struct tc_who){ task->id, task->pid, comm };
	return note;
}

/* A task that changes its name starts another row. */
static inline struct task_note *note_of(const struct tc_summary *summary, struct tc_task *task,
					const struct tc_comm *comm)
{
	struct task_note *note = task->notes[summary->slot];

	return TC_LIKELY(note && note->row.who.comm == comm) ? note
							     : begin_row(summary, task, comm);
}

static void on_task_gone(void *context, struct tc_task *task)
{
	const struct tc_summary *summary = context;
	TC_AUTO_FREE struct task_note *note = task->notes[summary->slot];

	if (note)
		end_row(part_of(summary, task->machine), &note->row);
}

static void on_run(void *context, const struct tc_interval *run)
{
	const struct tc_summary *summary = context;
	struct tc_machine_summary *part = part_of(summary, run->machine);
	struct tc_summary_cpu *cpu = &part->cpus[run->cpu];
	const struct tc_criteria *criteria = tc_model_criteria(summary->model);
	const uint64_t from = TC_MAX(run->machine->start, criteria->has_from ? criteria->from : 0);
	const uint64_t to = TC_MIN(run->end, criteria->has_to ? criteria->to : UINT64_MAX);
	struct task_note *note;

	part->span = TC_MAX(part->span, to - TC_MIN(from, to));
	if (!run->task)
		cpu->unknown += run->to - run->from;
	if (!run->task || !run->task->pid || run->to == run->from ||
	    !(note = note_of(summary, run->task, run->task->name->now)))
		return;
	note->row.run_time += run->to - run->from;
	cpu->busy += run->to - run->from;
}

static __attribute__((noinline)) void add_other(struct tc_summary *summary,
						const struct tc_latency_sample *sample)
{
	struct tc_summary_latency *latency =
		&part_of(summary, sample->is->machine)->others[sample->kind];

	if (TC_UNLIKELY(!latency->all.count || sample->duration > latency->all.max)) {
		latency->task = sample->task;
		latency->key = tc_latency_key(&summary->probe, sample);
	}
	tc_tally_add(&latency->all, sample->duration, sample->is->start);
}

/* Function and system calls are so frequent that they bypass tc_latency_probe. */
static inline void add_call(struct tc_summary *summary, enum tc_latency_kind kind,
			    const struct tc_interval *is, uint64_t duration, uint64_t number)
{
	struct tc_tally *all = &part_of(summary, is->machine)->others[kind].all;

	if (!is->whole || !is->selected)
		return;
	if (TC_LIKELY(all->count && duration <= all->max))
		tc_tally_add(all, duration, is->start);
	else
		add_other(summary, &(struct tc_latency_sample){ kind, is, tc_who_of(is->task),
								duration, .number = number });
}

static void on_call(void *context, const struct tc_function_call *call)
{
	add_call(context, TC_LATENCY_FUNCTION, &call->is, call->duration, call->frame->function);
}

static void on_syscall(void *context, const struct tc_syscall *syscall)
{
	add_call(context, TC_LATENCY_SYSCALL, &syscall->is, tc_interval_length(&syscall->is),
		 (uint64_t)syscall->number);
}

static void on_latency(void *context, const struct tc_latency_sample *sample)
{
	if (sample->kind == TC_LATENCY_WAKEUP)
		tc_durations_add(&part_of(context, sample->is->machine)->wakeups, sample->is,
				 sample->duration);
	else
		add_other(context, sample);
}

static void on_interrupt(void *context, const struct tc_interrupt *interrupt)
{
	const struct tc_interval *is = &interrupt->is;
	struct tc_incident *worst =
		is->whole && is->selected
			? tc_durations_add(&part_of(context, is->machine)->interrupts, is,
					   tc_interval_length(is))
			: NULL;

	if (worst)
		worst->name = interrupt->open->name;
}

/* When the list is full, the least gives way. */
static void note_theft(struct task_note *note, struct tc_who by, uint64_t time)
{
	struct theft *theft = note->thefts;

	for (struct theft *other = theft; other < note->thefts + MOST_THIEVES_PER_EXIT; other++) {
		if (other->time && other->by.id == by.id && other->by.comm == by.comm) {
			*other = (struct theft){ by, other->time + time };
			return;
		}
		theft = other->time < theft->time ? other : theft;
	}
	*theft = (struct theft){ by, time };
}

/* A task has a row for each of its names. All CPUs' idle tasks count as one. */
static uint64_t thief_key(struct tc_who by)
{
	const uint64_t parts[] = { by.id, (uintptr_t)by.comm };

	return by.pid ? tc_hash_numbers(0, parts, TC_COUNT(parts)) : by.id != 0;
}

static void on_vcpu(void *context, const struct tc_vcpu_interval *interval)
{
	const struct tc_summary *summary = context;
	const struct tc_interval *is = &interval->is;
	struct tc_machine_summary *part = part_of(summary, is->machine);
	struct task_note *note = note_of(summary, is->task, is->task->name->now);
	const bool stolen = interval->state == TC_VCPU_STOLEN;
	struct tc_summary_thief *thief;
	struct tc_summary_vcpu *vcpu;
	bool preempted;

	if (!note)
		return;
	preempted = stolen && interval->after_running && !note->is_stolen_from;
	note->is_stolen_from = stolen;
	if (stolen)
		note_theft(note, interval->by, tc_interval_length(is));
	if (is->to == is->from ||
	    !(vcpu = obtain(summary, &part->vcpus, is->task->id, sizeof(*vcpu))))
		return;
	vcpu->thread = tc_who_of(is->task);
	vcpu->times[interval->state] += is->to - is->from;
	vcpu->preemptions += preempted;
	if (stolen &&
	    (thief = obtain(summary, &part->thieves, thief_key(interval->by), sizeof(*thief)))) {
		thief->who = interval->by;
		tc_tally_add(&thief->stolen, is->to - is->from, is->from);
	}
}

static void add_exit(const struct tc_summary *summary, const struct tc_vcpu_exit *exit,
		     const struct task_note *note)
{
	struct tc_machine_summary *part = part_of(summary, exit->is.machine);
	struct tc_summary_reason *reason =
		obtain(summary, &part->reasons, (uintptr_t)exit->reason, sizeof(*reason));
	const uint64_t handling = exit->times[TC_VCPU_EXIT] + exit->times[TC_VCPU_MONITOR];
	const struct theft *most = note->thefts;
	struct tc_incident *worst;

	if (!reason)
		return;
	reason->name = exit->reason;
	reason->exits++;
	if (!exit->is.whole)
		return;
	tc_tally_add(&reason->handling, handling, exit->is.start);
	reason->halted += exit->times[TC_VCPU_HALTED] + exit->times[TC_VCPU_POLLING];
	reason->stolen += exit->times[TC_VCPU_STOLEN];
	worst = tc_durations_add(&part->exits, &exit->is, handling + exit->times[TC_VCPU_STOLEN]);
	if (!worst)
		return;
	worst->name = exit->reason;
	worst->stolen = exit->times[TC_VCPU_STOLEN];
	for (size_t i = 1; i < MOST_THIEVES_PER_EXIT; i++)
		most = note->thefts[i].time > most->time ? &note->thefts[i] : most;
	worst->thief = most->by;
}

static void on_vcpu_exit(void *context, const struct tc_vcpu_exit *exit)
{
	struct task_note *note = note_of(context, exit->is.task, exit->is.task->name->now);

	if (note && exit->is.selected)
		add_exit(context, exit, note);
	if (note)
		memset(note->thefts, 0, sizeof(note->thefts));
}

static inline void count_event(struct tc_machine_summary *part, const struct tc_scene *scene)
{
	uint64_t *of_kind = &part->by_kind[scene->kind - scene->machine->kinds];
	struct tc_summary_cpu *cpu = &part->cpus[scene->event->cpu];

	part->last_time = TC_MAX(part->last_time, scene->event->time);
	part->events++;
	cpu->events++;
	++*of_kind;
}

static __attribute__((noinline)) void add_event(const struct tc_summary *summary,
						const struct tc_scene *scene)
{
	const struct tc_event *event = scene->event;
	struct tc_machine_summary *part = part_of(summary, scene->machine);
	struct tc_summary_cpu *cpu = &part->cpus[event->cpu];
	struct task_note *note;

	if (!scene->task) {
		cpu->uncounted_losses += event->lost == TC_LOST_UNKNOWN;
		cpu->lost += event->lost == TC_LOST_UNKNOWN ? 0 : (uint64_t)event->lost;
		return;
	}
	if (!part->events)
		part->first_time = event->time;
	count_event(part, scene);
	if ((note = note_of(summary, scene->task, tc_scene_comm(scene))))
		note->row.events++;
}

/* Usually the task's row has an event already, so the row and `first_time` are set. */
static void on_event(void *context, const struct tc_scene *scene)
{
	const struct tc_summary *summary = context;
	const struct tc_task *task = scene->task;
	struct task_note *note = task ? task->notes[summary->slot] : NULL;

	if (TC_UNLIKELY(!scene->selected))
		return;
	if (TC_UNLIKELY(!note || !note->row.events || !task->name->sure ||
			note->row.who.comm != task->name->now)) {
		add_event(summary, scene);
		return;
	}
	count_event(part_of(summary, scene->machine), scene);
	note->row.events++;
}

int tc_summary_start(struct tc_summary *summary, struct tc_model *model, struct tc_error *err)
{
	const struct tc_observer observer = {
		summary,
		.event = on_event,
		.run = on_run,
		.interrupt = on_interrupt,
		.call = on_call,
		.syscall = on_syscall,
		.vcpu = on_vcpu,
		.vcpu_exit = on_vcpu_exit,
		.task_gone = on_task_gone,
	};

	summary->model = model;
	summary->machines =
		tc_allocate(tc_model_machine_count(model) * sizeof(*summary->machines), err);
	if (!summary->machines)
		return -1;
	while (summary->machine_count < tc_model_machine_count(model)) {
		const struct tc_machine *machine = tc_model_machine(model, summary->machine_count);
		struct tc_machine_summary *part = &summary->machines[summary->machine_count++];

		part->machine = machine;
		part->cpus = calloc(machine->cpu_count + 1, sizeof(*part->cpus));
		part->by_kind =
			calloc(machine->trace->catalog->format_count + 1, sizeof(*part->by_kind));
		if (!part->cpus || !part->by_kind)
			return tc_fail_memory(err);
	}
	summary->slot = tc_model_observe(model, &observer, err);
	summary->probe = (struct tc_latency_probe){
		~(1u << TC_LATENCY_IRQ | 1u << TC_LATENCY_SOFTIRQ | 1u << TC_LATENCY_KVM |
		  1u << TC_LATENCY_SPAN | 1u << TC_LATENCY_SYSCALL | 1u << TC_LATENCY_FUNCTION),
		.take = on_latency,
		.context = summary,
	};
	return summary->slot < 0 ? -1 : tc_latency_probe_start(&summary->probe, model, err);
}

void tc_summary_free(struct tc_summary *summary)
{
	for (size_t i = 0; i < summary->machine_count; i++) {
		struct tc_machine_summary *part = &summary->machines[i];

		free(part->cpus);
		free(part->by_kind);
		tc_map_free(&part->reasons, free);
		tc_map_free(&part->vcpus, free);
		tc_map_free(&part->thieves, free);
	}
	free(summary->machines);
	tc_latency_probe_free(&summary->probe);
}
