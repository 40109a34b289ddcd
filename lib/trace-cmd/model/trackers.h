/* What the model's files share. Each tracker follows one subject. */
#pragma once

#include "model/copies.h"
#include "model/model.h"
#include "stream/brief.h"

/* One function of an observer. A list of them ends with an empty one. */
struct tc_listener {
	void (*call)(void);
	void *context;
};

typedef struct tc_listener tc_listeners[TC_MOST_OBSERVERS + 1];

struct tc_model {
	struct tc_stream *stream;
	struct tc_selection *selection; /* NULL if all is kept */
	const struct tc_criteria *criteria;
	struct tc_machine *machines;
	size_t machine_count;
	struct tc_observer observers[TC_MOST_OBSERVERS];
	size_t observer_count;
	struct {
		tc_listeners event, run, wait, interrupt, call, syscall, vcpu, vcpu_exit, measure,
			task_gone;
	} listeners;
	uint32_t subjects;

	struct tc_scene scene;
	uint64_t last_task_id;
	struct tc_copies copies;
	struct tc_names names;
	struct tc_tree stacks; /* each distinct stack once, the outermost frame first */
	struct tc_buf text;    /* scratch */
	uint64_t frames[TC_MOST_FRAMES];
	uint64_t items_past_span;
	bool walking, stopped, failed;

	/* Of a walk that takes many items at once. */
	struct tc_relay *relay;
	const struct tc_kind **plain_kinds; /* by id; see add_plain */
	const struct tc_lane_place *places;
	const struct tc_brief *pending;
	size_t pending_count;
	struct tc_brief taken[TC_BULK_EVENTS];
	struct tc_event event;
};

#define TC_TELL(model, function, what)                                                             \
	for (const struct tc_listener *listener_ = (model)->listeners.function; listener_->call;   \
	     listener_++)                                                                          \
	((__typeof__((model)->observers->function))listener_->call)(listener_->context, what)

static inline uint64_t tc_scene_field(const struct tc_scene *scene, size_t index)
{
	const struct tc_quick_field *field = &scene->kind->quick[index];
	const struct tc_event *event = scene->event;

	if (TC_UNLIKELY(event->size < scene->kind->quick_size))
		return tc_scene_number(scene, scene->kind->fields[index]);
	return (uint64_t)((int64_t)tc_load64(event->data + field->word, false) >> field->shift) &
	       field->mask;
}

/*
 * What every event writes is filled in place, member by member. To copy a structure that was just
 * built stalls the processor, since its wide loads must wait for the narrow stores.
 */
static inline void tc_set_mark(struct tc_mark *mark, uint64_t time, uint32_t epoch, uint32_t cpu,
			       bool passes_filters)
{
	mark->time = time;
	mark->epoch = epoch;
	mark->cpu = (uint16_t)cpu;
	mark->passes_filters = passes_filters;
	mark->stack = NULL;
	mark->stack_time = 0;
}

static inline void tc_mark_now(struct tc_mark *mark, const struct tc_scene *scene)
{
	tc_set_mark(mark, scene->machine->now, scene->machine->epoch, scene->cpu->number,
		    scene->passes_filters);
}

/* Whether no event can have been lost since MARK. */
static inline bool tc_no_gap_since(const struct tc_machine *machine, const struct tc_mark *mark)
{
	return mark->epoch == machine->epoch && !machine->in_gap;
}

/* The same for one task's events. Another CPU's gap hides none while the task stays on its own. */
static inline bool tc_all_seen_since(const struct tc_task *task, const struct tc_mark *mark)
{
	return TC_LIKELY(tc_no_gap_since(task->machine, mark)) ||
	       (task->state == TC_STATE_RUNNING && task->machine->has_switches &&
		task->since.time <= mark->time);
}

/* model.c */
void tc_apply_selection(struct tc_interval *interval, bool passes_filters);

/* PASSES_FILTERS is true if an event that stands for the interval passes them. */
static inline void tc_set_interval(struct tc_interval *interval, struct tc_machine *machine,
				   struct tc_task *task, const struct tc_mark *began, uint64_t end,
				   uint32_t cpu, bool whole, bool passes_filters)
{
	interval->machine = machine;
	interval->task = task;
	interval->start = interval->from = began->time;
	interval->end = interval->to = end;
	interval->cpu = cpu;
	interval->whole = whole;
	interval->selected = true;
	interval->began = began;
	if (TC_UNLIKELY(machine->model->selection))
		tc_apply_selection(interval, passes_filters);
}

/* For what began at MARK and ends with this scene, in its task. */
static inline void tc_set_interval_until(struct tc_interval *interval, const struct tc_scene *scene,
					 const struct tc_mark *began, bool whole)
{
	tc_set_interval(interval, scene->machine, scene->task, began, scene->machine->now,
			scene->cpu->number, whole, began->passes_filters || scene->passes_filters);
}

/* tasks.c. These lend a task, or NULL when memory has run out. */
struct tc_task *tc_task_add(struct tc_machine *machine, int32_t pid, uint32_t cpu);

/* Whether the task log says that the task's pid has gone to another since. */
static inline bool tc_task_is_succeeded(struct tc_task *task)
{
	if (TC_LIKELY(task->births == task->name->births))
		return false;
	/* The log and the events each tell of its own birth, in either order. */
	if (!task->has_acted)
		task->births = task->name->births;
	return task->has_acted;
}

/* A pid that is woken or switched in after its death is another task's. */
static inline struct tc_task *tc_task_living(struct tc_machine *machine, int32_t pid, uint32_t cpu)
{
	struct tc_task *task = tc_machine_task(machine, pid, cpu);

	return TC_LIKELY(task && task->state != TC_STATE_DEAD && !tc_task_is_succeeded(task))
		       ? task
		       : tc_task_add(machine, pid, cpu);
}

void tc_task_die(struct tc_task *task);
void tc_task_free(void *task);
void tc_tasks_finish(struct tc_machine *machine);
void tc_track_birth(struct tc_scene *scene);
void tc_track_exec(struct tc_scene *scene);
void tc_track_exit(struct tc_scene *scene);

/* scheduler.c */
void tc_track_switch(struct tc_scene *scene);
void tc_track_wake(struct tc_scene *scene);
void tc_track_migration(struct tc_scene *scene);
/* An event shows that TASK is on the CPU, though no switch has said so. */
void tc_scheduler_witness(struct tc_machine *machine, struct tc_cpu *cpu, struct tc_task *task,
			  bool is_news);
/* Nothing is known of the CPU from TIME on. */
void tc_scheduler_lose_cpu(struct tc_machine *machine, struct tc_cpu *cpu, uint64_t time);
/* Ends the task's run or wait now, with no event for that. */
void tc_scheduler_cut(struct tc_task *task);
void tc_scheduler_finish(struct tc_machine *machine);

/* interrupts.c */
void tc_track_interrupt_entry(struct tc_scene *scene);
void tc_track_interrupt_exit(struct tc_scene *scene);
/* Where the latest interrupt of this role is kept. */
enum tc_interrupt_level tc_level_of(const struct tc_cpu *cpu, enum tc_role role);
/* The handler in which this event fired, or NULL in a task's own context. */
const char *tc_interrupt_of(const struct tc_scene *scene);
/* Ends the CPU's open interrupts where they began, since their exits may not be traced at all. */
void tc_interrupts_cut(struct tc_machine *machine, struct tc_cpu *cpu);

/* calls.c */
void tc_track_call(struct tc_scene *scene);
void tc_track_return(struct tc_scene *scene);
void tc_track_function(struct tc_scene *scene);
/* Ends the task's open calls at the latest that it made. */
void tc_calls_cut(struct tc_task *task);
/* The walk has stopped at the end of the chosen span, so open calls have lasted until then. */
void tc_calls_outlast_span(struct tc_task *task);

/* Makes TASK, which may be NULL, the one whose events the CPU gives. */
static inline void tc_set_current(struct tc_cpu *cpu, struct tc_task *task)
{
	if (cpu->current)
		cpu->current->frames_epoch = cpu->current->machine->epoch;
	/* Meanwhile it may have called and returned where events were lost. */
	if (task && TC_UNLIKELY(task->frames.count) &&
	    (task->frames_epoch != task->machine->epoch || task->machine->in_gap))
		tc_calls_cut(task);
	if (task)
		task->has_acted = true;
	cpu->current = task;
}

/* syscalls.c */
/* The kernel's text names a call, but leaves out its number. */
void tc_number_named_calls(struct tc_machine *machine);
void tc_track_syscall_entry(struct tc_scene *scene);
void tc_track_syscall_exit(struct tc_scene *scene);
/* Ends the task's open call without its exit. AT_END says that the task was seen until now. */
void tc_syscall_cut(struct tc_task *task, bool at_end);

/* vcpus.c */
void tc_track_guest_entry(struct tc_scene *scene);
void tc_track_guest_exit(struct tc_scene *scene);
void tc_track_monitor_entry(struct tc_scene *scene);
void tc_track_halt_end(struct tc_scene *scene);
bool tc_vcpu_add(struct tc_task *task);
/* The scheduler tells these of a task that has a vCPU. */
void tc_vcpu_leaves(const struct tc_scene *scene, struct tc_task *task, enum tc_state state);
void tc_vcpu_queues(struct tc_task *task, bool is_second_wake);
void tc_vcpu_arrives(const struct tc_scene *scene, struct tc_task *task);
void tc_vcpu_forget(struct tc_task *task);
/* The CPU's occupant is about to change, while vCPUs wait for it. */
void tc_vcpus_split_steal(const struct tc_scene *scene);
void tc_vcpu_finish(struct tc_task *task);
/* Ties each guest to its host, and its CPUs to the host's threads. */
void tc_link_guests(struct tc_model *model);

/* pairs.c */
void tc_track_pairs(struct tc_scene *scene);
void tc_track_measure(struct tc_scene *scene);
/* Gives the stack to the pairs that this event began. */
void tc_pairs_take_stack(const struct tc_scene *scene, const struct tc_kind *kind);
void tc_pairs_free(struct tc_machine *machine);

/* stacks.c */
void tc_track_stack(struct tc_scene *scene);

static inline void tc_mark_take_stack(struct tc_mark *mark, const struct tc_scene *scene)
{
	if (mark->time == scene->latest->time && mark->cpu == scene->cpu->number) {
		mark->stack = scene->stack;
		mark->stack_time = scene->machine->now;
	}
}
