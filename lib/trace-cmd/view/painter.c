#include "view/painter.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

#define LONGEST_MARKER 60
#define USUAL_SYSCALLS 512

/* The fields that make an event more than a tick on its CPU's lane. */
struct special {
	const struct tc_field *value; /* a marker's text, or a frequency; NULL if there is none */
	const struct tc_field *cpu;   /* of a frequency */
};

/* The slice that takes a CPU's events before time `until`, which is 0 if there is none. */
struct open_cell {
	uint64_t until;
	struct tc_view_slice *slice;
};

struct tc_painted_machine {
	struct tc_view_cpu *cpus;
	struct open_cell *cells; /* by CPU */
	size_t cpu_count;
	struct special *specials; /* by the format's index */
	uint32_t syscall_labels[USUAL_SYSCALLS];
};

static __attribute__((noinline)) uint32_t find_label(struct tc_painter *painter, const char *name)
{
	const uint32_t label = tc_legend_label(painter->legend, name);

	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the table holds numbers */
	painter->legend->failed |=
		!tc_map_put(&painter->labels, (uintptr_t)name, (void *)((uintptr_t)label + 1));
	return label;
}

/* NAME stays as long as the model. */
static inline uint32_t label_of(struct tc_painter *painter, const char *name)
{
	const uintptr_t known = (uintptr_t)tc_map_get(&painter->labels, (uintptr_t)name);

	return TC_LIKELY(known) ? (uint32_t)(known - 1) : find_label(painter, name);
}

static inline __attribute__((always_inline)) void paint(struct tc_painter *painter, uint64_t key,
							const struct tc_view_slice *slice)
{
	struct tc_recent_lane *recent =
		&painter->recent[tc_fibonacci_hash(key, TC_RECENT_LANE_BITS)];
	struct tc_view_lane *lane;

	if (TC_UNLIKELY(slice->start < painter->from)) {
		if (painter->earlier && (lane = tc_tile_lane(painter->earlier, key)))
			tc_tile_push(painter->earlier, lane, slice);
		return;
	}
	if (TC_UNLIKELY(recent->key != key || !recent->lane))
		*recent = (struct tc_recent_lane){ key, tc_tile_lane(painter->tile, key) };
	if (TC_LIKELY(recent->lane))
		tc_tile_add(painter->tile, recent->lane, slice);
}

static inline bool is_shown(const struct tc_interval *is)
{
	return TC_LIKELY(is->selected) || is->to != is->from;
}

static inline struct tc_view_slice slice_of(const struct tc_interval *is, uint32_t label,
					    uint32_t state)
{
	const uint64_t length = tc_interval_length(is);

	return (struct tc_view_slice){ is->start, is->end, length,
				       length,	  label,   is->task ? (uint32_t)is->task->id : 0,
				       state,	  1 };
}

static inline struct tc_view_cpu *paint_cpu(struct tc_painter *painter, enum tc_view_kind kind,
					    const struct tc_machine *machine, uint32_t number,
					    uint32_t depth, const struct tc_view_slice *slice)
{
	struct tc_view_cpu *cpu = &painter->machines[machine->index].cpus[number];

	paint(painter, tc_view_key(kind, machine->index, depth, number), slice);
	cpu->kinds |= 1u << kind;
	return cpu;
}

static __attribute__((noinline)) struct tc_view_task *describe_task(struct tc_painter *painter,
								    const struct tc_task *task)
{
	struct tc_view_task *entry = tc_legend_add_task(painter->legend, task->id);

	if (entry) {
		entry->pid = task->pid;
		entry->tgid = task->name->tgid;
		entry->machine = (uint32_t)task->machine->index;
		entry->name = label_of(painter, tc_comm_text(task->name->now));
	}
	return entry;
}

/* Lends the task's entry in the legend, if that is being made. */
static inline __attribute__((always_inline)) struct tc_view_task *
paint_task(struct tc_painter *painter, enum tc_view_kind kind, const struct tc_task *task,
	   uint32_t depth, const struct tc_view_slice *slice)
{
	struct tc_view_task *entry = task->id < painter->legend->tasks.count
					     ? &painter->legend->tasks.items[task->id]
					     : NULL;

	paint(painter, tc_view_key(kind, task->machine->index, depth, task->id), slice);
	if (!painter->earlier)
		return NULL;
	if (TC_UNLIKELY(!entry || !entry->kinds)) {
		if (!(entry = describe_task(painter, task)))
			return NULL;
		entry->first = slice->start;
	}
	entry->kinds |= 1u << kind;
	entry->first = TC_MIN(entry->first, slice->start);
	entry->last = TC_MAX(entry->last, slice->end);
	return entry;
}

static void on_run(void *context, const struct tc_interval *run)
{
	struct tc_painter *painter = context;
	const struct tc_task *task = run->task;
	struct tc_view_task *entry;
	struct tc_view_cpu *cpu;
	struct tc_view_slice slice;

	if (!is_shown(run) || (task && !task->pid) || run->end == run->start ||
	    (!task && !run->machine->has_switches))
		return;
	slice = slice_of(run, task ? label_of(painter, tc_comm_text(task->name->now)) : 0,
			 task ? TC_STATE_RUNNING : TC_STATE_UNKNOWN);
	cpu = paint_cpu(painter, TC_VIEW_CPU, run->machine, run->cpu, 0, &slice);
	if (task && (entry = paint_task(painter, TC_VIEW_STATES, task, 0, &slice))) {
		entry->run_time += slice.busy;
		entry->name = slice.label;
		cpu->busy += slice.busy;
	}
}

static void on_wait(void *context, const struct tc_wait *wait)
{
	struct tc_view_slice slice = slice_of(&wait->is, 0, wait->state);

	if (!is_shown(&wait->is) || !wait->is.task->pid || slice.end == slice.start ||
	    !wait->is.machine->has_switches)
		return;
	/* Where many are drawn as one, a sleep must not hide the rest. */
	if (wait->state == TC_STATE_SLEEPING || wait->state == TC_STATE_UNKNOWN)
		slice.busy = slice.peak = 0;
	paint_task(context, TC_VIEW_STATES, wait->is.task, 0, &slice);
}

static void on_interrupt(void *context, const struct tc_interrupt *interrupt)
{
	const struct tc_view_slice slice =
		slice_of(&interrupt->is, label_of(context, interrupt->open->name), 0);

	if (is_shown(&interrupt->is))
		paint_cpu(context, TC_VIEW_INTERRUPTS, interrupt->is.machine, interrupt->is.cpu,
			  interrupt->level, &slice)
			->interrupt_levels |= 1u << interrupt->level;
}

static __attribute__((noinline)) void list_incident(struct tc_painter *painter,
						    struct tc_view_ranking *ranking,
						    const struct tc_latency_sample *sample)
{
	const struct tc_interval *is = sample->is;
	struct tc_view_incident *incident = tc_ranking_add(ranking, is->start, sample->duration);

	incident->cpu = is->cpu;
	incident->task = (uint32_t)sample->task.id;
	incident->key = tc_legend_label(painter->legend, tc_latency_key(&painter->probe, sample));
	if (is->task->id == sample->task.id)
		describe_task(painter, is->task);
}

/* Counts it. Lends its ranking if it is among the worst. */
static inline struct tc_view_ranking *count(struct tc_painter *painter, size_t kind,
					    const struct tc_interval *is, uint64_t duration)
{
	struct tc_view_ranking *ranking =
		&painter->legend->rankings.items[is->machine->index * (TC_VIEW_STEAL + 1) + kind];

	ranking->count++;
	ranking->total += duration;
	return TC_UNLIKELY(duration > ranking->worst[TC_VIEW_WORST - 1].duration) ? ranking : NULL;
}

static void rank(struct tc_painter *painter, size_t kind, const struct tc_latency_sample *sample)
{
	struct tc_view_ranking *ranking = count(painter, kind, sample->is, sample->duration);

	if (ranking)
		list_incident(painter, ranking, sample);
}

/* Function and system calls are so frequent that they bypass tc_latency_probe. */
static inline void rank_call(struct tc_painter *painter, enum tc_latency_kind kind,
			     const struct tc_interval *is, uint64_t duration, uint64_t number)
{
	struct tc_view_ranking *ranking = painter->earlier && is->whole && is->selected
						  ? count(painter, kind, is, duration)
						  : NULL;

	if (ranking)
		list_incident(painter, ranking,
			      &(struct tc_latency_sample){ kind, is, tc_who_of(is->task), duration,
							   .number = number });
}

static inline uint32_t syscall_label(struct tc_painter *painter, const struct tc_syscall *syscall)
{
	struct tc_machine *machine = syscall->is.machine;
	uint32_t *labels = painter->machines[machine->index].syscall_labels;
	const uint32_t number = (uint32_t)syscall->number;

	if (number >= USUAL_SYSCALLS)
		return label_of(painter, tc_machine_syscall(machine, syscall->number));
	if (TC_UNLIKELY(!labels[number]))
		labels[number] = label_of(painter, tc_machine_syscall(machine, syscall->number));
	return labels[number];
}

static void on_syscall(void *context, const struct tc_syscall *syscall)
{
	const struct tc_view_slice slice =
		slice_of(&syscall->is, syscall_label(context, syscall), 0);

	if (is_shown(&syscall->is))
		paint_task(context, TC_VIEW_SYSCALLS, syscall->is.task, 0, &slice);
	rank_call(context, TC_LATENCY_SYSCALL, &syscall->is, tc_interval_length(&syscall->is),
		  (uint64_t)syscall->number);
}

static void on_call(void *context, const struct tc_function_call *call)
{
	const char *name = tc_machine_function(call->is.machine, call->frame->function);
	const struct tc_view_slice slice =
		slice_of(&call->is, label_of(context, name ? name : "?"), 0);
	const uint32_t depth = (uint32_t)(call->frame - call->is.task->frames.items);
	struct tc_view_task *entry;

	if (is_shown(&call->is) && depth < TC_VIEW_DEEPEST_CALL &&
	    (entry = paint_task(context, TC_VIEW_CALLS, call->is.task, depth, &slice)))
		entry->depth = TC_MAX(entry->depth, depth + 1);
	rank_call(context, TC_LATENCY_FUNCTION, &call->is, call->duration, call->frame->function);
}

static void on_latency(void *context, const struct tc_latency_sample *sample)
{
	rank(context, sample->kind, sample);
}

static void on_vcpu(void *context, const struct tc_vcpu_interval *interval)
{
	struct tc_painter *painter = context;
	const struct tc_interval *is = &interval->is;
	const bool stolen = interval->state == TC_VCPU_STOLEN;
	const char *name = stolen ? (interval->by.id ? tc_comm_text(interval->by.comm) : NULL)
				  : interval->reason;
	struct tc_view_slice slice =
		slice_of(is, name ? label_of(painter, name) : 0, interval->state);

	if (!is_shown(is))
		return;
	if (interval->state == TC_VCPU_HALTED || interval->state == TC_VCPU_UNKNOWN)
		slice.busy = slice.peak = 0;
	paint_task(painter, TC_VIEW_VCPU, is->task, 0, &slice);
	if (stolen && painter->earlier)
		rank(painter, TC_VIEW_STEAL,
		     &(struct tc_latency_sample){ TC_LATENCY_KVM, is, tc_who_of(is->task),
						  slice.busy, .name = name ? name : "" });
}

static struct tc_view_slice slice_until(const struct tc_view_counter *counter, uint64_t end)
{
	return (struct tc_view_slice){ counter->since, TC_MAX(end, counter->since), 0,
				       counter->value, (uint32_t)counter->key,	    .count = 1 };
}

/* A value is a slice that lasts until the next, so that any window within it has it. */
static void paint_counter(struct tc_painter *painter, const struct tc_scene *scene,
			  const char *name, int64_t value)
{
	struct tc_view_counters *counters =
		painter->earlier ? &painter->legend->counters : &painter->counters;
	const uint32_t label = tc_legend_label(painter->legend, name);
	const uint64_t key = tc_view_key(TC_VIEW_COUNTER, scene->machine->index, 0, label),
		       now = scene->machine->now;
	size_t index = 0;

	while (index < counters->count && counters->items[index].key != key)
		index++;
	if (index < counters->count) {
		const struct tc_view_slice slice = slice_until(&counters->items[index], now);

		paint(painter, key, &slice);
	} else if (!label || index == TC_VIEW_MOST_COUNTERS) {
		return;
	} else if (!TC_PUSH(counters)) {
		painter->legend->failed = true;
		return;
	}
	counters->items[index] =
		(struct tc_view_counter){ key, now, (uint64_t)value ^ UINT64_C(1) << 63 };
}

/* By Android's convention, "C|PID|NAME|VALUE" sets a counter. */
static void paint_marker(struct tc_painter *painter, const struct tc_scene *scene,
			 const struct tc_field *field)
{
	const struct tc_bytes bytes =
		tc_field_string(field, scene->event->data, scene->event->size);
	const uint64_t now = scene->machine->now;
	char text[LONGEST_MARKER + 1], *name, *bar;
	int64_t value;

	snprintf(text, sizeof(text), "%.*s", (int)bytes.size, bytes.data);
	text[strcspn(text, "\n")] = '\0';
	name = tc_starts_with(text, "C|") ? strchr(text + 2, '|') : NULL;
	if (name && (bar = strrchr(++name, '|')) && tc_parse_signed(bar + 1, 10, &value)) {
		*bar = '\0';
		paint_counter(painter, scene, name, value);
	} else {
		paint_task(painter, TC_VIEW_MARKERS, scene->task, 0,
			   &(struct tc_view_slice){
				   now, now, .label = tc_legend_label(painter->legend, text),
				   .task = (uint32_t)scene->task->id, .count = 1 });
	}
}

static __attribute__((noinline)) void paint_special(struct tc_painter *painter,
						    const struct tc_scene *scene,
						    const struct special *special)
{
	char name[48];

	if (!special->cpu) {
		paint_marker(painter, scene, special->value);
		return;
	}
	snprintf(name, sizeof(name), "CPU %" PRIu64 " frequency",
		 tc_scene_number(scene, special->cpu));
	paint_counter(painter, scene, name, (int64_t)tc_scene_number(scene, special->value));
}

/* From the CPU's latest event to the one after the loss. */
static __attribute__((noinline)) void paint_loss(struct tc_painter *painter,
						 const struct tc_scene *scene)
{
	const uint64_t now = scene->machine->now, from = TC_MIN(scene->cpu->seen, now);
	const uint64_t lost = scene->event->lost > 0 ? (uint64_t)scene->event->lost : 0;
	struct tc_view_cpu *cpu =
		paint_cpu(painter, TC_VIEW_LOSSES, scene->machine, scene->cpu->number, 0,
			  &(struct tc_view_slice){ from, now, now - from, lost, .count = 1 });

	cpu->lost += painter->earlier ? TC_MAX(lost, 1) : 0;
}

static void open_cell(struct tc_painter *painter, const struct tc_machine *machine, uint32_t cpu)
{
	const struct tc_view_lane *lane = tc_map_get(
		&painter->tile->lanes, tc_view_key(TC_VIEW_EVENTS, machine->index, 0, cpu));
	struct open_cell *cell = &painter->machines[machine->index].cells[cpu];

	*cell = (struct open_cell){ 0 };
	if (lane && lane->shift && lane->slices.count) {
		cell->slice = &lane->slices.items[lane->slices.count - 1];
		cell->until = ((cell->slice->start >> lane->shift) + 1) << lane->shift;
	}
}

static __attribute__((noinline)) void paint_event(struct tc_painter *painter,
						  const struct tc_scene *scene)
{
	const struct tc_machine *machine = scene->machine;
	const struct special *special =
		&painter->machines[machine->index].specials[scene->kind - machine->kinds];
	const uint32_t cpu = scene->cpu->number;
	struct tc_view_slice slice = { machine->now, machine->now, .count = 1 };

	if (!scene->selected)
		return;
	if (!scene->task) {
		paint_loss(painter, scene);
		return;
	}
	slice.task = scene->task->pid ? (uint32_t)scene->task->id : 0;
	paint_cpu(painter, TC_VIEW_EVENTS, machine, cpu, 0, &slice)->events +=
		painter->earlier != NULL;
	if (machine->has_switches && painter->earlier)
		open_cell(painter, machine, cpu);
	else if (!machine->has_switches && slice.task)
		paint_task(painter, TC_VIEW_TASK_EVENTS, scene->task, 0, &slice);
	if (special->value && !scene->is_copy)
		paint_special(painter, scene, special);
}

/* Most events of the first pass only add one to the latest cell of their CPU. */
static void on_event(void *context, const struct tc_scene *scene)
{
	struct tc_painter *painter = context;
	const uint64_t now = scene->machine->now;
	const struct tc_painted_machine *painted = &painter->machines[scene->machine->index];
	const struct open_cell *cell = &painted->cells[scene->cpu->number];

	if (TC_UNLIKELY(now >= cell->until || !scene->selected || !scene->task ||
			painted->specials[scene->kind - scene->machine->kinds].value)) {
		paint_event(painter, scene);
		return;
	}
	cell->slice->end = now;
	cell->slice->count++;
	painted->cpus[scene->cpu->number].events++;
}

static void on_task_gone(void *context, struct tc_task *task)
{
	struct tc_painter *painter = context;

	if (painter->earlier && task->id < painter->legend->tasks.count &&
	    painter->legend->tasks.items[task->id].kinds)
		describe_task(painter, task);
}

static struct special special_of(const struct tc_format *format)
{
	const struct tc_field *cpu = tc_format_field(format, "cpu_id");

	if (cpu && strcmp(format->name, "cpu_frequency") == 0)
		return (struct special){ tc_format_field(format, "state"), cpu };
	return (struct special){ strcmp(format->name, "print") == 0 ? tc_format_field(format, "buf")
								    : NULL };
}

int tc_painter_start(struct tc_painter *painter, struct tc_model *model, struct tc_error *err)
{
	const struct tc_observer observer = { painter,
					      on_event,
					      on_run,
					      on_wait,
					      on_interrupt,
					      on_call,
					      on_syscall,
					      on_vcpu,
					      .task_gone = on_task_gone,
					      .subjects = TC_VIEW_SUBJECTS };
	struct tc_view_cpu *cpus = painter->legend->cpus.items;

	painter->model = model;
	if (!(painter->machines = tc_allocate(
		      (tc_model_machine_count(model) + 1) * sizeof(*painter->machines), err)))
		return -1;
	while (painter->machine_count < tc_model_machine_count(model)) {
		const struct tc_machine *machine = tc_model_machine(model, painter->machine_count);
		const struct tc_catalog *catalog = machine->trace->catalog;
		struct tc_painted_machine *painted = &painter->machines[painter->machine_count++];

		painted->cpus = cpus;
		if (machine->cpu_count)
			cpus += machine->cpu_count;
		if (!(painted->cells =
			      tc_allocate((machine->cpu_count + 1) * sizeof(*painted->cells), err)))
			return -1;
		painted->cpu_count = machine->cpu_count;
		if (!(painted->specials = tc_allocate(
			      (catalog->format_count + 1) * sizeof(*painted->specials), err)))
			return -1;
		for (size_t i = 0; i < catalog->format_count; i++)
			painted->specials[i] = special_of(&catalog->formats[i]);
	}
	if (tc_model_observe(model, &observer, err) < 0)
		return -1;
	painter->probe = (struct tc_latency_probe){
		~(1u << TC_LATENCY_SPAN | 1u << TC_LATENCY_SYSCALL | 1u << TC_LATENCY_FUNCTION),
		.take = on_latency, .context = painter
	};
	return painter->earlier ? tc_latency_probe_start(&painter->probe, model, err) : 0;
}

void tc_painter_turn(struct tc_painter *painter, uint64_t from)
{
	painter->from = from;
	memset(painter->recent, 0, sizeof(painter->recent));
	for (size_t i = 0; i < painter->machine_count; i++)
		memset(painter->machines[i].cells, 0,
		       painter->machines[i].cpu_count * sizeof(struct open_cell));
}

/* No replay makes these slices, so they lie with the earlier ones. */
void tc_painter_end(struct tc_painter *painter, uint64_t end)
{
	for (size_t i = 0; i < painter->legend->counters.count; i++) {
		const struct tc_view_counter *counter = &painter->legend->counters.items[i];
		const struct tc_view_slice slice = slice_until(counter, end);
		struct tc_view_lane *lane = tc_tile_lane(painter->earlier, counter->key);

		if (lane)
			tc_tile_push(painter->earlier, lane, &slice);
	}
}

void tc_painter_free(struct tc_painter *painter)
{
	for (size_t i = 0; i < painter->machine_count; i++) {
		free(painter->machines[i].specials);
		free(painter->machines[i].cells);
	}
	free(painter->counters.items);
	free(painter->machines);
	tc_map_free(&painter->labels, NULL);
	tc_latency_probe_free(&painter->probe);
	memset(painter, 0, sizeof(*painter));
}
