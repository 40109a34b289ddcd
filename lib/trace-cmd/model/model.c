/* Hands each event to the trackers, and then to the observers. */
#include "model/trackers.h"
#include "stream/relay.h"

#define INTERRUPTS_OFF 0x01
/* A function's time and a vCPU's polling are told only by later events, so some are read. */
#define ITEMS_PAST_SPAN 250000
#define PREFETCH_DISTANCE ((ptrdiff_t)24)

static const struct {
	uint32_t subject;
	void (*track)(struct tc_scene *scene);
} trackers[TC_ROLES] = {
	[TC_ROLE_SWITCH] = { TC_SUBJECT_TASKS, tc_track_switch },
	[TC_ROLE_WAKING] = { TC_SUBJECT_SCHEDULER, tc_track_wake },
	[TC_ROLE_WAKEUP] = { TC_SUBJECT_SCHEDULER, tc_track_wake },
	[TC_ROLE_WAKEUP_NEW] = { TC_SUBJECT_SCHEDULER, tc_track_wake },
	[TC_ROLE_MIGRATE] = { TC_SUBJECT_SCHEDULER, tc_track_migration },
	[TC_ROLE_BIRTH] = { TC_SUBJECT_TASKS, tc_track_birth },
	[TC_ROLE_EXEC] = { TC_SUBJECT_TASKS, tc_track_exec },
	[TC_ROLE_EXIT] = { TC_SUBJECT_TASKS, tc_track_exit },
	[TC_ROLE_HANDLER_ENTRY] = { TC_SUBJECT_INTERRUPTS, tc_track_interrupt_entry },
	[TC_ROLE_HANDLER_EXIT] = { TC_SUBJECT_INTERRUPTS, tc_track_interrupt_exit },
	[TC_ROLE_SOFT_ENTRY] = { TC_SUBJECT_INTERRUPTS, tc_track_interrupt_entry },
	[TC_ROLE_SOFT_EXIT] = { TC_SUBJECT_INTERRUPTS, tc_track_interrupt_exit },
	[TC_ROLE_VECTOR_ENTRY] = { TC_SUBJECT_INTERRUPTS, tc_track_interrupt_entry },
	[TC_ROLE_VECTOR_EXIT] = { TC_SUBJECT_INTERRUPTS, tc_track_interrupt_exit },
	[TC_ROLE_CALL] = { TC_SUBJECT_CALLS, tc_track_call },
	[TC_ROLE_RETURN] = { TC_SUBJECT_CALLS, tc_track_return },
	[TC_ROLE_FUNCTION] = { TC_SUBJECT_INFERRED_CALLS, tc_track_function },
	[TC_ROLE_SYSCALL_ENTRY] = { TC_SUBJECT_SYSCALLS, tc_track_syscall_entry },
	[TC_ROLE_SYSCALL_EXIT] = { TC_SUBJECT_SYSCALLS, tc_track_syscall_exit },
	[TC_ROLE_NAMED_SYSCALL_ENTRY] = { TC_SUBJECT_SYSCALLS, tc_track_syscall_entry },
	[TC_ROLE_NAMED_SYSCALL_EXIT] = { TC_SUBJECT_SYSCALLS, tc_track_syscall_exit },
	[TC_ROLE_GUEST_ENTRY] = { TC_SUBJECT_VCPUS, tc_track_guest_entry },
	[TC_ROLE_GUEST_EXIT] = { TC_SUBJECT_VCPUS, tc_track_guest_exit },
	[TC_ROLE_MONITOR_ENTRY] = { TC_SUBJECT_VCPUS, tc_track_monitor_entry },
	[TC_ROLE_HALT_END] = { TC_SUBJECT_VCPUS, tc_track_halt_end },
	[TC_ROLE_STACK] = { TC_SUBJECT_STACKS, tc_track_stack },
	[TC_ROLE_MEASURE] = { TC_SUBJECT_MEASURES, tc_track_measure },
};

/* Turns on the trackers of the subjects that are followed. */
static void choose_trackers(struct tc_machine *machine)
{
	const size_t count = machine->trace->catalog->format_count;
	uint32_t subjects = machine->model->subjects;
	bool has_switch = false;

	for (size_t i = 0; i < count; i++)
		has_switch |= machine->kinds[i].role == TC_ROLE_SWITCH;
	if (!has_switch)
		subjects &= ~(uint32_t)TC_SUBJECT_SCHEDULER;
	machine->schedules = subjects & TC_SUBJECT_SCHEDULER;
	for (struct tc_kind *kind = machine->kinds; kind < machine->kinds + count; kind++)
		if (trackers[kind->role].subject & subjects)
			kind->track = trackers[kind->role].track;
}

static bool is_silent(const struct tc_machine *machine, uint32_t cpu)
{
	const struct tc_stream *stream = machine->model->stream;
	const struct tc_reader *reader = machine->trace->reader;

	for (size_t i = 0; reader && i < tc_stream_buffer_count(stream); i++) {
		const struct tc_trace_buffer *buffer = tc_stream_buffer(stream, i);

		if (buffer->trace == machine->trace && cpu < buffer->info.cpus &&
		    tc_reader_span(reader, buffer->index_in_file, cpu).size)
			return false;
	}
	return reader != NULL;
}

static int add_machine(struct tc_model *model, struct tc_trace *trace, struct tc_error *err)
{
	struct tc_machine *machine = &model->machines[model->machine_count++];
	const struct tc_catalog *catalog = trace->catalog;
	uint32_t cpus = 0;

	machine->in_nanoseconds = true;
	for (size_t i = tc_stream_buffer_count(model->stream); i--;) {
		const struct tc_trace_buffer *buffer = tc_stream_buffer(model->stream, i);

		if (buffer->trace != trace)
			continue;
		cpus = TC_MAX(cpus, buffer->info.cpus);
		/* The top buffer may be empty, and have another clock than the one that is used. */
		for (uint32_t cpu = 0; cpu < buffer->info.cpus; cpu++)
			if (!trace->reader ||
			    tc_reader_span(trace->reader, buffer->index_in_file, cpu).size)
				machine->in_nanoseconds = buffer->in_nanoseconds;
	}
	machine->model = model;
	machine->trace = trace;
	machine->index = trace->index;
	machine->abi = tc_abi_of_trace(trace->meta);
	machine->states = tc_task_states_of(tc_catalog_find(catalog, NULL, "sched_switch"));
	machine->kinds = calloc(catalog->format_count + 1, sizeof(*machine->kinds));
	machine->cpus = calloc(cpus + 1, sizeof(*machine->cpus));
	if (!machine->kinds || !machine->cpus)
		return tc_fail_memory(err);
	machine->cpu_count = cpus;
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		machine->cpus[cpu] = (struct tc_cpu){ .number = cpu,
						      .previous_pid = -1,
						      .is_silent = is_silent(machine, cpu) };
	machine->lacks_switches = tc_metadata_option(trace->meta, TC_OPTION_CHOSEN_TASKS);
	machine->lacks_cpus = tc_metadata_option(trace->meta, TC_OPTION_CHOSEN_CPUS);
	for (size_t i = 0; i < catalog->format_count; i++)
		machine->kinds[i] = tc_kind_of(&catalog->formats[i]);
	tc_number_named_calls(machine);
	choose_trackers(machine);
	return 0;
}

struct tc_model *tc_model_new(struct tc_stream *stream, struct tc_selection *selection,
			      struct tc_error *err)
{
	static const struct tc_criteria everything;
	const size_t traces = tc_stream_trace_count(stream);
	struct tc_model *model = tc_allocate(sizeof(*model), err);
	bool made = model &&
		    (model->machines = tc_allocate((traces + 1) * sizeof(*model->machines), err));

	if (made) {
		model->stream = stream;
		model->selection =
			selection && !tc_selection_keeps_all(selection) ? selection : NULL;
		model->criteria = selection ? tc_selection_criteria(selection) : &everything;
		model->subjects = TC_SUBJECT_TASKS;
		model->copies = tc_copies_of(stream);
	}
	for (size_t i = 0; made && i < traces; i++)
		made = add_machine(model, tc_stream_trace(stream, i), err) == 0;
	if (!made) {
		tc_model_free(model);
		return NULL;
	}
	tc_link_guests(model);
	return model;
}

void tc_model_free(struct tc_model *model)
{
	if (!model)
		return;
	tc_relay_stop(model->relay);
	for (size_t i = 0; i < model->machine_count; i++) {
		struct tc_machine *machine = &model->machines[i];

		tc_pairs_free(machine);
		tc_map_free(&machine->tasks, tc_task_free);
		tc_map_free(&machine->function_names, NULL);
		tc_map_free(&machine->interrupt_names, NULL);
		tc_map_free(&machine->syscall_names, NULL);
		tc_exit_reasons_free(&machine->exit_reasons);
		free(machine->vcpus.items);
		free(machine->kinds);
		free(machine->cpus);
	}
	free(model->machines);
	free(model->plain_kinds);
	tc_copies_free(&model->copies);
	tc_names_free(&model->names);
	tc_tree_free(&model->stacks);
	tc_buf_free(&model->text);
	free(model);
}

static void add_listener(struct tc_listener *list, void (*call)(void), void *context)
{
	while (list->call)
		list++;
	*list = (struct tc_listener){ call, context };
}

#define LISTEN(function)                                                                           \
	add_listener(model->listeners.function, (void (*)(void))observer->function,                \
		     observer->context)

int tc_model_observe(struct tc_model *model, const struct tc_observer *observer,
		     struct tc_error *err)
{
	const bool vcpus = observer->vcpu || observer->vcpu_exit;

	if (model->observer_count == TC_MOST_OBSERVERS)
		return tc_fail(err, E2BIG, "at most %d analyses can share a pass",
			       TC_MOST_OBSERVERS);
	model->subjects |= observer->subjects |
			   (observer->run || observer->wait || vcpus ? TC_SUBJECT_SCHEDULER : 0) |
			   (observer->interrupt ? TC_SUBJECT_INTERRUPTS : 0) |
			   (observer->call ? TC_SUBJECT_CALLS : 0) |
			   (observer->syscall ? TC_SUBJECT_SYSCALLS : 0) |
			   (observer->pair ? TC_SUBJECT_PAIRS : 0) |
			   (observer->measure ? TC_SUBJECT_MEASURES : 0) |
			   (vcpus ? TC_SUBJECT_VCPUS : 0);
	for (size_t i = 0; i < model->machine_count; i++)
		choose_trackers(&model->machines[i]);
	LISTEN(event);
	LISTEN(run);
	LISTEN(wait);
	LISTEN(interrupt);
	LISTEN(call);
	LISTEN(syscall);
	LISTEN(vcpu);
	LISTEN(vcpu_exit);
	LISTEN(measure);
	LISTEN(task_gone);
	model->observers[model->observer_count] = *observer;
	return (int)model->observer_count++;
}

struct tc_stream *tc_model_stream(const struct tc_model *model)
{
	return model->stream;
}

const struct tc_criteria *tc_model_criteria(const struct tc_model *model)
{
	return model->criteria;
}

bool tc_model_selects(const struct tc_model *model)
{
	return model->selection != NULL;
}

size_t tc_model_machine_count(const struct tc_model *model)
{
	return model->machine_count;
}

struct tc_machine *tc_model_machine(const struct tc_model *model, size_t index)
{
	return &model->machines[index];
}

struct tc_names *tc_model_names(struct tc_model *model)
{
	return &model->names;
}

void tc_model_fail(struct tc_model *model)
{
	model->failed = true;
}

void tc_apply_selection(struct tc_interval *interval, bool passes_filters)
{
	const struct tc_criteria *criteria = interval->machine->model->criteria;
	const struct tc_task *task = interval->task;
	const uint64_t from = criteria->has_from ? criteria->from : 0;
	const uint64_t to = criteria->has_to ? criteria->to : UINT64_MAX;
	const bool chosen = passes_filters && tc_criteria_want_cpu(criteria, interval->cpu) &&
			    (!task || tc_criteria_want_task(criteria, task->pid, task->name->now));

	interval->selected = chosen && interval->end >= from && interval->end <= to;
	interval->from = TC_MAX(interval->start, from);
	interval->to = chosen ? TC_MAX(TC_MIN(interval->end, to), interval->from) : interval->from;
}

static __attribute__((noinline)) void note_gap(struct tc_machine *machine)
{
	machine->in_gap = machine->trace->losses_ahead;
	machine->epoch++;
}

static __attribute__((noinline)) void start_machine(struct tc_machine *machine, uint64_t time)
{
	machine->started = true;
	machine->start = time;
	for (uint32_t cpu = 0; cpu < machine->cpu_count; cpu++)
		machine->cpus[cpu].unknown_since = machine->cpus[cpu].seen = time;
	note_gap(machine);
}

static __attribute__((noinline)) void add_loss(struct tc_scene *scene)
{
	struct tc_machine *machine = scene->machine;
	struct tc_cpu *cpu = scene->cpu;

	scene->task = NULL;
	scene->latest = cpu->latest;
	if (!scene->event->buffer->is_synthetic) {
		tc_interrupts_cut(machine, cpu);
		if (cpu->current)
			tc_calls_cut(cpu->current);
		tc_scheduler_lose_cpu(machine, cpu, cpu->seen);
		cpu->current = NULL;
		cpu->previous_pid = -1;
		cpu->pairs.count = 0;
		memset(cpu->latest, 0, sizeof(cpu->latest));
		note_gap(machine);
	}
	TC_TELL(machine->model, event, scene);
}

/* The kernel traces a switch a little before it makes it, with interrupts off. */
static bool trails_switch(const struct tc_scene *scene)
{
	const enum tc_role role = scene->kind->role;
	const uint8_t flags = tc_common_flags(scene->event->data);

	if (role == TC_ROLE_STACK || role == TC_ROLE_SAMPLE || role == TC_ROLE_CALL ||
	    role == TC_ROLE_RETURN)
		return true;
	return role != TC_ROLE_SWITCH &&
	       (flags & (INTERRUPTS_OFF | TC_FLAG_HARD_INTERRUPT)) == INTERRUPTS_OFF;
}

/* Samples and their stacks go on while ftrace is off or loses events, so they show no switch. */
static bool is_taken_aside(const struct tc_scene *scene)
{
	const enum tc_role role = scene->kind->role;

	return role == TC_ROLE_NOTE || (scene->event->buffer->is_synthetic &&
					(role == TC_ROLE_SAMPLE || role == TC_ROLE_STACK));
}

/* For an event whose task is not the one of the CPU's latest. */
static __attribute__((noinline)) struct tc_task *find_task(struct tc_scene *scene, int32_t pid)
{
	struct tc_machine *machine = scene->machine;
	struct tc_cpu *cpu = scene->cpu;
	struct tc_task *task = tc_machine_task(machine, pid, cpu->number);
	const bool shows_it_running = !scene->is_copy && !is_taken_aside(scene);
	bool was_dead;

	if (task && (!shows_it_running || (pid == cpu->previous_pid && trails_switch(scene))))
		return task;
	/* Without switches, a task that has exited is still seen to tidy up. */
	was_dead = task && task->state == TC_STATE_DEAD && machine->has_switches;
	if (!task || was_dead || tc_task_is_succeeded(task))
		task = tc_task_add(machine, pid, cpu->number);
	if (!task || !shows_it_running)
		return task;
	/* A thread that calls exec takes its dead leader's pid before any event says so. */
	if (machine->schedules)
		tc_scheduler_witness(machine, cpu, task, !was_dead);
	tc_set_current(cpu, task);
	cpu->seen = machine->now;
	return task;
}

static inline __attribute__((always_inline)) void add(struct tc_model *model,
						      const struct tc_event *event)
{
	struct tc_machine *machine = &model->machines[event->buffer->trace->index];
	const struct tc_format *format = event->format;
	const struct tc_catalog *catalog = machine->trace->catalog;
	const struct tc_kind *kind =
		&machine->kinds[format ? format->index : catalog->format_count];
	struct tc_cpu *cpu = &machine->cpus[event->cpu];
	struct tc_scene *scene = &model->scene;
	int32_t pid;

	tc_naming_see(event);
	if (TC_UNLIKELY(!machine->started))
		start_machine(machine, event->time);
	/* Clocks of CPUs may differ, but no interval is negative. */
	machine->now = TC_MAX(machine->now, event->time);
	scene->event = event;
	scene->kind = kind;
	scene->machine = machine;
	scene->cpu = cpu;
	scene->passes_filters = scene->selected = true;
	scene->is_copy = scene->is_repeat = false;
	if (TC_UNLIKELY(model->selection)) {
		const uint8_t verdict = tc_selection_judge(model->selection, event);

		scene->passes_filters = verdict & TC_PASSES_FILTERS;
		scene->selected = verdict & TC_PASSES_ALL;
	}
	if (TC_UNLIKELY(!event->data)) {
		add_loss(scene);
		return;
	}
	if (TC_UNLIKELY(model->copies.possible) && format)
		scene->is_copy = tc_copies_judge(&model->copies, event);
	pid = tc_common_pid(event->data, catalog->big_endian);
	if (TC_LIKELY(cpu->current && cpu->current->pid == pid)) {
		scene->task = cpu->current;
		cpu->seen = machine->now;
	} else if (TC_UNLIKELY(!(scene->task = find_task(scene, pid)))) {
		scene->selected = false;
		return;
	}
	scene->latest =
		&cpu->latest[tc_common_flags(event->data) / TC_FLAG_HARD_INTERRUPT % TC_CONTEXTS];
	if (kind->role < TC_ROLE_STACK && !scene->is_copy) {
		scene->latest->format = format;
		scene->latest->time = machine->now;
	}
	if (TC_UNLIKELY(kind->has_pairs) && !scene->is_copy)
		tc_track_pairs(scene);
	if (kind->track && (!scene->is_copy || kind->role == TC_ROLE_STACK))
		kind->track(scene);
	TC_TELL(model, event, scene);
	if (TC_UNLIKELY(machine->trace->losses_ahead) && !machine->in_gap)
		note_gap(machine);
}

const struct tc_scene *tc_model_add(struct tc_model *model, const struct tc_event *event)
{
	struct tc_machine *machine = &model->machines[event->buffer->trace->index];

	/* In a live trace, the event that a gap follows may have been added before the loss was
	 * known. */
	if (TC_UNLIKELY(machine->late_gaps != machine->trace->late_gaps)) {
		machine->late_gaps = machine->trace->late_gaps;
		note_gap(machine);
	}
	add(model, event);
	return &model->scene;
}

/* A CPU's first event, however late, tells who has been running there. */
static bool awaits_a_cpu(const struct tc_model *model)
{
	for (const struct tc_machine *machine = model->machines;
	     machine < model->machines + model->machine_count; machine++)
		for (uint32_t cpu = 0;
		     machine->trace->reader && machine->schedules && cpu < machine->cpu_count;
		     cpu++)
			if (!machine->cpus[cpu].has_past && !machine->cpus[cpu].is_silent)
				return true;
	return false;
}

/* Whether the walk, which has come to TIME, has told all about the chosen span. */
static bool is_past_span(struct tc_model *model, uint64_t time)
{
	const uint64_t to = model->criteria->to;

	if (TC_LIKELY(!model->criteria->has_to || time <= to) || awaits_a_cpu(model))
		return false;
	if (model->subjects & (TC_SUBJECT_CALLS | TC_SUBJECT_VCPUS) &&
	    model->items_past_span++ < ITEMS_PAST_SPAN)
		return false;
	for (size_t i = 0; i < tc_stream_buffer_count(model->stream); i++) {
		const struct tc_trace_buffer *buffer = tc_stream_buffer(model->stream, i);
		struct tc_machine *machine = &model->machines[buffer->trace->index];

		/* What is open goes on past the span, if the trace does. */
		for (uint32_t cpu = 0; machine->now <= to && cpu < buffer->info.cpus; cpu++)
			machine->now =
				TC_MAX(machine->now,
				       TC_MIN(to + 1, tc_stream_extent(buffer, cpu).last_time));
	}
	return model->stopped = true;
}

static void start_walk(struct tc_model *model)
{
	/* Only a subject with state needs what came before the span. */
	if (model->subjects == TC_SUBJECT_TASKS && model->criteria->has_from)
		tc_stream_set_range(model->stream, model->criteria->from, UINT64_MAX);
	model->walking = true;
}

static __attribute__((noinline)) void add_brief(struct tc_model *model,
						const struct tc_brief *brief)
{
	tc_brief_expand(brief, model->places, &model->event);
	add(model, &model->event);
}

/*
 * The same as add_brief for each, but the usual event costs less: one of the task that the CPU has
 * already, in a single trace, where nothing is filtered or copied.
 */
static __attribute__((noinline)) void
add_plain(struct tc_model *model, const struct tc_brief *brief, const struct tc_brief *end)
{
	struct tc_machine *const machine = model->machines;
	struct tc_naming *const naming = machine->trace->naming;
	struct tc_event *const event = &model->event;
	struct tc_scene *const scene = &model->scene;

	/* It sets the rest of the scene. Only the first of a run can open a gap. */
	add_brief(model, brief);
	while (++brief < end) {
		const struct tc_lane_place *place = &model->places[brief->lane];
		struct tc_cpu *cpu = &machine->cpus[place->cpu];
		struct tc_task *task = cpu->current;
		const uint8_t *data = brief->data;
		const uint64_t time = brief->time;
		const struct tc_kind *kind;
		struct tc_latest *latest;

		/* Both were written on another CPU. */
		if (TC_LIKELY(brief + 2 * PREFETCH_DISTANCE < end)) {
			__builtin_prefetch(brief + 2 * PREFETCH_DISTANCE);
			__builtin_prefetch(brief[PREFETCH_DISTANCE].data);
		}
		if (TC_UNLIKELY(!data ||
				!(kind = model->plain_kinds[tc_common_type(data, false)]) ||
				!task || task->pid != tc_common_pid(data, false) ||
				time < machine->now || time >= naming->due)) {
			add_brief(model, brief);
			continue;
		}
		tc_brief_place(brief, place, event);
		event->format = kind->format;
		event->lost = 0;
		latest = &cpu->latest[tc_common_flags(data) / TC_FLAG_HARD_INTERRUPT % TC_CONTEXTS];
		latest->format = kind->format;
		latest->time = cpu->seen = machine->now = time;
		scene->kind = kind;
		scene->cpu = cpu;
		scene->task = task;
		scene->latest = latest;
		scene->is_repeat = false;
		if (kind->tells_names)
			tc_naming_learn(naming, event);
		if (scene->kind->track)
			scene->kind->track(scene);
		TC_TELL(model, event, scene);
	}
}

/* Plain kinds are part of no pair, and can own a stack. Without memory, none is. */
static void list_plain_kinds(struct tc_model *model)
{
	struct tc_machine *machine = model->machines;

	if (model->machine_count != 1 || model->selection || model->copies.possible ||
	    machine->trace->catalog->big_endian || model->plain_kinds)
		return;
	model->plain_kinds = calloc(UINT16_MAX + 1, sizeof(*model->plain_kinds));
	for (uint32_t id = 0; model->plain_kinds && id < machine->trace->catalog->id_limit; id++) {
		const struct tc_format *format =
			tc_catalog_by_id(machine->trace->catalog, (uint16_t)id);
		struct tc_kind *kind = format ? &machine->kinds[format->index] : NULL;

		if (!kind || kind->role >= TC_ROLE_STACK || kind->has_pairs)
			continue;
		kind->tells_names = tc_naming_role(machine->trace->naming, format);
		model->plain_kinds[id] = kind;
	}
}

static bool take_more(struct tc_model *model)
{
	if (!model->pending) {
		if (!model->walking)
			start_walk(model);
		list_plain_kinds(model);
		model->relay = tc_relay_start(model->stream);
	}
	model->pending = model->taken;
	model->pending_count = model->relay ? tc_relay_next(model->relay, &model->pending)
					    : tc_stream_next_many(model->stream, model->taken,
								  TC_COUNT(model->taken));
	model->places = tc_stream_places(model->stream);
	return model->pending_count;
}

/* How many of the pending items come before the place to stop. LATEST is the greatest time so far.
 */
static size_t count_wanted(const struct tc_model *model, uint64_t least, uint64_t until,
			   uint64_t latest)
{
	const uint64_t to = model->criteria->has_to ? model->criteria->to : UINT64_MAX;
	size_t count = 0;

	if (TC_LIKELY(model->pending_count <= least &&
		      model->pending[model->pending_count - 1].time < TC_MIN(until, to)))
		return model->pending_count;
	for (; count < model->pending_count; count++) {
		const uint64_t time = model->pending[count].time;

		if ((time >= until && until != UINT64_MAX) || (count >= least && time > latest))
			break;
		/* How far the walk goes past the span must not depend on the size of a batch. */
		if (time > to)
			return count + 1;
		latest = TC_MAX(latest, time);
	}
	return count;
}

bool tc_model_read_part(struct tc_model *model, uint64_t least, uint64_t until, uint64_t *next)
{
	uint64_t latest = 0;

	while (!model->stopped && (model->pending_count || take_more(model))) {
		const struct tc_brief *events = model->pending;
		const size_t count = count_wanted(model, least, until, latest);

		if (!count) {
			*next = events->time;
			return true;
		}
		if (model->plain_kinds)
			add_plain(model, events, events + count);
		for (size_t i = 0; !model->plain_kinds && i < count; i++)
			add_brief(model, &events[i]);
		model->pending += count;
		model->pending_count -= count;
		least -= TC_MIN(least, count);
		for (size_t i = 0; i < model->machine_count; i++)
			latest = TC_MAX(latest, model->machines[i].now);
		is_past_span(model, events[count - 1].time);
	}
	tc_relay_stop(TC_TAKE(model->relay));
	return false;
}

void tc_model_read(struct tc_model *model)
{
	uint64_t next;

	tc_model_read_part(model, UINT64_MAX, UINT64_MAX, &next);
}

const struct tc_scene *tc_model_next(struct tc_model *model)
{
	const struct tc_event *event;

	if (TC_UNLIKELY(!model->walking))
		start_walk(model);
	while (!model->stopped && (event = tc_stream_next(model->stream))) {
		if (tc_model_add(model, event)->selected)
			return &model->scene;
		is_past_span(model, event->time);
	}
	return NULL;
}

int tc_model_finish(struct tc_model *model, struct tc_error *err)
{
	for (size_t i = 0; i < model->machine_count; i++) {
		struct tc_machine *machine = &model->machines[i];

		for (uint32_t cpu = 0; cpu < machine->cpu_count; cpu++)
			tc_interrupts_cut(machine, &machine->cpus[cpu]);
		tc_tasks_finish(machine);
	}
	if (model->failed || model->names.failed || model->stacks.failed || model->text.failed)
		return tc_fail_memory(err);
	return 0;
}

int tc_model_run(struct tc_model *model, struct tc_error *err)
{
	tc_model_read(model);
	return tc_model_finish(model, err);
}
