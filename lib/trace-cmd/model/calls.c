/* Each task's open function calls, from the function_graph and function tracers. */
#include "model/trackers.h"

static inline struct tc_open_call *top(const struct tc_task *task)
{
	return &task->frames.items[task->frames.count - 1];
}

static __attribute__((noinline)) uint64_t selected_self_time(struct tc_task *task, uint32_t cpu)
{
	const struct tc_mark since = { .time = task->frames_time };
	struct tc_interval own;

	tc_set_interval(&own, task->machine, task, &since, task->machine->now, cpu, true,
			top(task)->entered.passes_filters);
	return own.to - own.from;
}

/* The time since the task's latest call or return is the innermost function's own. */
static inline void count_self_time(struct tc_task *task, uint32_t cpu)
{
	const uint64_t now = task->machine->now;

	if (task->frames.count) {
		top(task)->selected_self_time += TC_LIKELY(!task->machine->model->selection)
							 ? now - task->frames_time
							 : selected_self_time(task, cpu);
	}
	task->frames_time = now;
}

static inline uint64_t duration_of(const struct tc_interval *is, const struct tc_scene *returning)
{
	const uint64_t called = returning ? tc_scene_field(returning, 2) : 0;
	const uint64_t returned = returning ? tc_scene_field(returning, 3) : 0;

	return TC_LIKELY(returned > called && is->machine->in_nanoseconds) ? returned - called
									   : tc_interval_length(is);
}

/* RETURNING is the scene of its return, or NULL if that is missing. */
static inline void pop(struct tc_task *task, const struct tc_scene *returning, uint64_t end)
{
	struct tc_open_call *frame = top(task);
	uint64_t duration = frame->callees_duration;

	if (!frame->inferred) {
		struct tc_function_call call;

		call.frame = frame;
		if (returning)
			tc_set_interval_until(&call.is, returning, &frame->entered, true);
		else
			tc_set_interval(&call.is, task->machine, task, &frame->entered, end,
					frame->entered.cpu, false, frame->entered.passes_filters);
		call.duration = duration = duration_of(&call.is, returning);
		call.self_time = duration - TC_MIN(duration, frame->callees_duration);
		TC_TELL(task->machine->model, call, &call);
	}
	if (--task->frames.count)
		frame[-1].callees_duration += duration;
}

void tc_calls_cut(struct tc_task *task)
{
	while (task->frames.count)
		pop(task, NULL, task->frames_time);
}

/* Whether the task is still in its calls, and no return can have been lost. */
static bool calls_go_on(const struct tc_task *task)
{
	struct tc_machine *machine = task->machine;
	bool unbroken = task->frames_epoch == machine->epoch;

	for (uint32_t cpu = 0; cpu < machine->cpu_count; cpu++)
		unbroken |= machine->cpus[cpu].current == task;
	/* Without the scheduler's events, only this tells of a task's end. */
	for (size_t i = 0; i < task->frames.count; i++) {
		const char *name = tc_machine_function(machine, task->frames.items[i].function);

		unbroken &= !name || strcmp(name, "do_exit") != 0;
	}
	return unbroken && !machine->in_gap && task->state != TC_STATE_DEAD;
}

void tc_calls_outlast_span(struct tc_task *task)
{
	if (task->frames.count && calls_go_on(task))
		count_self_time(task, top(task)->entered.cpu);
}

/* Calls of this instance at DEPTH or deeper have ended unseen, and so have their callees. */
static void unwind(const struct tc_scene *scene, uint64_t depth)
{
	struct tc_task *task = scene->task;
	size_t kept = task->frames.count;

	for (size_t i = kept; i--;) {
		const struct tc_open_call *frame = &task->frames.items[i];

		if (!frame->inferred && frame->buffer != scene->event->buffer->index)
			continue;
		if (!frame->inferred && frame->depth < depth)
			break;
		kept = i;
	}
	while (task->frames.count > kept)
		pop(task, NULL, scene->machine->now);
}

static inline void push(const struct tc_scene *scene, uint64_t function, uint32_t depth,
			const char *inferred)
{
	struct tc_task *task = scene->task;
	struct tc_open_call *frame;

	if (TC_UNLIKELY(task->frames.count == TC_MOST_FRAMES))
		pop(task, NULL, scene->machine->now);
	frame = task->frames.count < task->frames.capacity
			? &task->frames.items[task->frames.count++]
			: TC_PUSH(&task->frames);
	task->frames_epoch = scene->machine->epoch;
	if (TC_UNLIKELY(!frame)) {
		scene->machine->model->failed = true;
		return;
	}
	frame->function = function;
	tc_mark_now(&frame->entered, scene);
	frame->callees_duration = frame->selected_self_time = 0;
	frame->depth = depth;
	frame->buffer = (uint16_t)scene->event->buffer->index;
	frame->inferred = inferred;
	memset(frame->notes, 0, sizeof(frame->notes));
}

static inline bool top_is(const struct tc_scene *scene, uint64_t depth)
{
	const struct tc_task *task = scene->task;

	return task->frames.count && top(task)->depth == depth && !top(task)->inferred &&
	       top(task)->buffer == scene->event->buffer->index;
}

void tc_track_call(struct tc_scene *scene)
{
	const uint64_t depth = tc_scene_field(scene, 1);

	if (TC_UNLIKELY(depth >= TC_MOST_FRAMES))
		return;
	count_self_time(scene->task, scene->cpu->number);
	if (TC_UNLIKELY(scene->task->frames.count && !top_is(scene, depth - 1)))
		unwind(scene, depth);
	push(scene, tc_scene_field(scene, 0), (uint32_t)depth, NULL);
}

void tc_track_return(struct tc_scene *scene)
{
	const uint64_t depth = tc_scene_field(scene, 1), function = tc_scene_field(scene, 0);
	struct tc_task *task = scene->task;

	if (TC_UNLIKELY(depth >= TC_MOST_FRAMES))
		return;
	count_self_time(scene->task, scene->cpu->number);
	if (TC_UNLIKELY(!top_is(scene, depth)))
		unwind(scene, depth + 1);
	if (TC_LIKELY(task->frames.count && top(task)->depth == depth &&
		      top(task)->function == function))
		pop(task, scene, scene->machine->now);
	else
		unwind(scene, depth);
}

static const char *name_at(struct tc_machine *machine, uint64_t address)
{
	const char *name = tc_machine_function(machine, address);

	return name ? name : "";
}

/* The function tracer marks no returns: go back to the caller if it is open, else start afresh. */
void tc_track_function(struct tc_scene *scene)
{
	const uint64_t function = tc_scene_field(scene, 0), parent = tc_scene_field(scene, 1);
	const char *caller = name_at(scene->machine, parent);
	struct tc_task *task = scene->task;

	while (task->frames.count && top(task)->inferred && top(task)->inferred != caller)
		pop(task, NULL, scene->machine->now);
	if (!task->frames.count || !top(task)->inferred)
		push(scene, parent, 0, caller);
	push(scene, function, 0, name_at(scene->machine, function));
}

const char *tc_machine_function(struct tc_machine *machine, uint64_t address)
{
	const char *name = tc_map_get(&machine->function_names, address);
	const struct tc_symbols *symbols;
	struct tc_symbol symbol;

	if (name)
		return name;
	symbols = tc_catalog_symbols(machine->trace->catalog);
	/* A name is kept for its address only if no other module ever held that. */
	if (!tc_symbols_find(symbols, address, &symbol))
		return tc_symbols_find_at(symbols, address, machine->now, &symbol)
			       ? tc_name(&machine->model->names, symbol.name, symbol.name_size)
			       : NULL;
	return tc_name_for_key(&machine->model->names, &machine->function_names, address,
			       symbol.name, symbol.name_size);
}
