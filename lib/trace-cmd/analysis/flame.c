#include "analysis/flame.h"

#include <inttypes.h>
#include <stdio.h>

#include "symbols/stand_ins.h"

/* The kernel puts this in place of the address of a tracer's trampoline. */
#define TRAMPOLINE INT32_MAX

struct reading {
	struct tc_flame *flame;
	struct tc_model *model;
	struct tc_flame_request request;
	int slot;
	bool names_files;
	const char
		*counter; /* of the first sample. Those of other counters do not add up with it. */
	struct tc_node *roots[TC_FLAME_WEIGHTS];
};

static struct tc_node *step(const struct reading *reading, struct tc_node *from, const char *name)
{
	return tc_tree_step(&reading->flame->tree, from,
			    tc_name(tc_model_names(reading->model), name, strlen(name)));
}

static struct tc_node *task_node(const struct reading *reading, enum tc_flame_weight weight,
				 const struct tc_machine *machine, const struct tc_comm *comm)
{
	struct tc_node *node = reading->roots[weight];

	if (reading->names_files)
		node = step(reading, node, basename(machine->trace->path));
	return step(reading, node, tc_comm_text(comm));
}

static struct tc_node *frame_node(const struct reading *reading, struct tc_node *caller,
				  struct tc_machine *machine, uint64_t address)
{
	const char *name = tc_machine_function(machine, address);
	char hex[24];

	if (TC_LIKELY(name))
		return tc_tree_step(&reading->flame->tree, caller, name);
	if (tc_is_stand_in(address))
		return step(reading, caller, TC_UNKNOWN_FRAME);
	snprintf(hex, sizeof(hex), "0x%" PRIx64, address);
	return step(reading, caller, hex);
}

static struct tc_node *stack_node(const struct reading *reading, struct tc_node *task,
				  struct tc_machine *machine, const struct tc_node *stack)
{
	struct tc_node *caller;

	if (!stack || !stack->parent)
		return task;
	caller = stack_node(reading, task, machine, stack->parent);
	return stack->key == TRAMPOLINE ? caller : frame_node(reading, caller, machine, stack->key);
}

static struct tc_node *traced_stack_node(const struct reading *reading, struct tc_node *task,
					 struct tc_machine *machine, const struct tc_node *stack)
{
	return stack_node(reading, task, machine,
			  reading->request.everything ? stack
						      : tc_stack_without_tracer(machine, stack));
}

static bool is_left_out(const struct reading *reading, const struct tc_comm *comm)
{
	return !reading->request.everything && comm && strcmp(comm->name, "trace-cmd") == 0;
}

/* A sample counts for its own function until its stack comes, if it has one. */
static struct tc_node *add_sample(struct reading *reading, const struct tc_scene *scene)
{
	const struct tc_field *const *fields = scene->kind->fields;
	const struct tc_event *event = scene->event;
	const struct tc_bytes counter = tc_field_string(fields[1], event->data, event->size);
	const struct tc_bytes symbol = tc_field_string(fields[2], event->data, event->size);
	struct tc_names *names = tc_model_names(reading->model);
	const char *name = tc_name(names, (const char *)counter.data, counter.size);
	struct tc_node *node;

	if (!reading->counter)
		reading->counter = name;
	if (name != reading->counter || (!scene->task->pid && !reading->request.everything))
		return NULL;
	node = task_node(reading, TC_FLAME_ON_CPU, scene->machine, tc_scene_comm(scene));
	if (symbol.size)
		node = tc_tree_step(&reading->flame->tree, node,
				    tc_name(names, (const char *)symbol.data, symbol.size));
	else
		node = frame_node(reading, node, scene->machine, tc_scene_number(scene, fields[3]));
	scene->latest->key = tc_scene_number(scene, fields[0]);
	node->tally.count += scene->latest->key;
	return node;
}

/* A stack takes the place of what its event has counted so far, such as a kernel stack alone. */
static struct tc_node *add_stack(const struct reading *reading, const struct tc_scene *scene)
{
	const struct tc_latest *latest = scene->latest;
	const bool fits = tc_stack_fits_event(scene);
	const bool of_sample = fits && latest->format &&
			       scene->machine->kinds[latest->format->index].role == TC_ROLE_SAMPLE;
	const bool repeats = fits && tc_scene_number(scene, scene->kind->fields[1]);
	struct tc_node *counted = of_sample || repeats ? latest->notes[reading->slot] : NULL, *node;
	const struct tc_comm *comm = tc_scene_comm(scene);

	if (counted)
		counted->tally.count -= of_sample ? latest->key : 1;
	if (counted && of_sample)
		stack_node(reading, task_node(reading, TC_FLAME_ON_CPU, scene->machine, comm),
			   scene->machine, scene->stack)
			->tally.count += latest->key;
	if (of_sample)
		return NULL;
	node = traced_stack_node(reading, task_node(reading, TC_FLAME_STACKS, scene->machine, comm),
				 scene->machine, scene->stack);
	node->tally.count++;
	return node;
}

static void on_event(void *context, const struct tc_scene *scene)
{
	struct reading *reading = context;
	const enum tc_role role = scene->kind->role;
	const struct tc_task *task = scene->task;
	struct tc_node *counted = NULL;

	if (!task || scene->is_copy || role == TC_ROLE_NOTE)
		return;
	if ((role == TC_ROLE_STACK || role == TC_ROLE_SAMPLE) && scene->selected &&
	    reading->request.weight != TC_FLAME_GRAPH &&
	    !is_left_out(reading, tc_scene_comm(scene)))
		counted = role == TC_ROLE_STACK ? add_stack(reading, scene)
						: add_sample(reading, scene);
	scene->latest->notes[reading->slot] = counted;
	if (role == TC_ROLE_CALL && scene->kind->track && task->frames.count) {
		struct tc_open_call *frame = &task->frames.items[task->frames.count - 1];
		struct tc_node *caller =
			task->frames.count > 1 ? frame[-1].notes[reading->slot] : NULL;

		if (!caller)
			caller = task_node(reading, TC_FLAME_GRAPH, scene->machine,
					   tc_scene_comm(scene));
		frame->notes[reading->slot] =
			frame_node(reading, caller, scene->machine, frame->function);
	}
}

static void on_call(void *context, const struct tc_function_call *call)
{
	struct tc_node *node = call->frame->notes[((const struct reading *)context)->slot];

	if (node)
		node->tally.count += call->frame->selected_self_time;
}

/* Every kernel thread's stack starts there. */
static bool is_of_kernel_thread(struct tc_machine *machine, const struct tc_node *stack)
{
	for (; stack && stack->parent; stack = stack->parent) {
		const char *name = tc_machine_function(machine, stack->key);

		if (name && (strcmp(name, "kthread") == 0 || strcmp(name, "kthreadd") == 0))
			return true;
	}
	return false;
}

/* Only a kernel thread that is blocked is surely in the middle of its work. */
static bool is_idle_wait(const struct tc_wait *wait)
{
	const struct tc_node *stack = wait->left->stack;

	return wait->state != TC_STATE_BLOCKED &&
	       (stack ? is_of_kernel_thread(wait->is.machine, stack)
		      : tc_is_housekeeping(wait->is.task->name->now));
}

static void on_wait(void *context, const struct tc_wait *wait)
{
	const struct reading *reading = context;
	const struct tc_interval *is = &wait->is;
	const struct tc_comm *comm = is->task->name->now;

	if (wait->state == TC_STATE_UNKNOWN || wait->state == TC_STATE_DISPLACED ||
	    is->to == is->from || !wait->left || !wait->left->passes_filters ||
	    is_left_out(reading, comm) || (!reading->request.everything && is_idle_wait(wait)))
		return;
	traced_stack_node(reading, task_node(reading, reading->request.weight, is->machine, comm),
			  is->machine, wait->left->stack)
		->tally.count += is->to - is->from;
}

/* Until the samples share it out, a task's time on a CPU is kept in its node's `order`. */
static void on_run(void *context, const struct tc_interval *run)
{
	const struct reading *reading = context;

	if (run->task && run->task->pid && !is_left_out(reading, run->task->name->now))
		task_node(reading, TC_FLAME_ON_CPU, run->machine, run->task->name->now)->order +=
			run->to - run->from;
}

static bool name_before(const struct tc_node *a, const struct tc_node *b)
{
	return strcmp(a->note, b->note) < 0;
}

uint64_t tc_flame_sum_up(struct tc_node *node)
{
	tc_node_sort(node, name_before);
	node->tally.total = node->tally.count;
	for (struct tc_node *child = node->first_child; child; child = child->next_sibling)
		node->tally.total += tc_flame_sum_up(child);
	return node->tally.total;
}

/* Copies the samples below FROM into the wall-time graph. SCALE is 0 above the tasks. */
static void share_out(const struct reading *reading, const struct tc_node *from, struct tc_node *to,
		      double scale)
{
	if (from->order && from->tally.total)
		scale = (double)from->order / (double)from->tally.total;
	else
		to->tally.count += from->order;
	to->tally.count += (uint64_t)((double)from->tally.count * scale);
	for (const struct tc_node *child = from->first_child; child; child = child->next_sibling)
		share_out(reading, child, tc_tree_step(&reading->flame->tree, to, child->note),
			  scale);
}

static const char *unit_of(const struct reading *reading, enum tc_flame_weight weight)
{
	if (weight == TC_FLAME_STACKS)
		return "stacks";
	return weight == TC_FLAME_ON_CPU && !strstr(reading->counter, "-clock") ? reading->counter
										: "ns";
}

static int choose_root(struct reading *reading, struct tc_error *err)
{
	static const char *const advice[TC_FLAME_WEIGHTS][2] = {
		{ "function_graph calls or stack traces",
		  "--sample, -p function_graph, or -e EVENT -T" },
		{ "function_graph calls", "-p function_graph" },
		{ "stack traces", "-e EVENT -T" },
		{ "task that was seen to leave a CPU",
		  "--user-stacks, or -e sched_switch -T, from before the task goes to sleep" },
		{ "CPU samples", "--sample" },
		{ "CPU samples together with task switches", "--sample --user-stacks" },
	};
	struct tc_flame *flame = reading->flame;
	const enum tc_flame_weight asked = flame->weight;
	const bool has_samples = tc_flame_sum_up(reading->roots[TC_FLAME_ON_CPU]) > 0;

	if (asked == TC_FLAME_AUTO)
		flame->weight = tc_flame_sum_up(reading->roots[TC_FLAME_GRAPH]) ? TC_FLAME_GRAPH
				: has_samples					? TC_FLAME_ON_CPU
										: TC_FLAME_STACKS;
	flame->root = reading->roots[flame->weight];
	if (asked == TC_FLAME_WALL)
		share_out(reading, reading->roots[TC_FLAME_ON_CPU], flame->root, 0);
	if (tc_flame_sum_up(flame->root) && (asked != TC_FLAME_WALL || reading->counter)) {
		flame->unit = unit_of(reading, flame->weight);
		return tc_tree_check(&flame->tree, err);
	}
	tc_error_set(err, ENODATA, "the chosen events hold no %s", advice[asked][0]);
	return tc_hint(err, "Record with %s.", advice[asked][1]);
}

/* The rotated files of one recording have one id, and make one graph. */
static bool has_several_recordings(const struct tc_model *model)
{
	for (size_t i = 1; i < tc_model_machine_count(model); i++) {
		const struct tc_trace *trace = tc_model_machine(model, i)->trace;
		const uint64_t id = tc_metadata_trace_id(trace->meta);

		if (!id || trace->is_further_boot ||
		    id != tc_metadata_trace_id(tc_model_machine(model, 0)->trace->meta))
			return true;
	}
	return false;
}

int tc_flame_read(struct tc_flame *flame, struct tc_model *model, struct tc_flame_request request,
		  struct tc_error *err)
{
	const enum tc_flame_weight weight = request.weight;
	const bool off_cpu = weight == TC_FLAME_OFF_CPU, wall = weight == TC_FLAME_WALL;
	struct reading reading = { flame, model, request,
				   .names_files = has_several_recordings(model) };
	const struct tc_observer observer = {
		&reading,
		.event = off_cpu ? NULL : on_event,
		.run = wall ? on_run : NULL,
		.wait = off_cpu || wall ? on_wait : NULL,
		.call = weight <= TC_FLAME_GRAPH ? on_call : NULL,
		.subjects = weight == TC_FLAME_GRAPH ? 0 : TC_SUBJECT_STACKS,
	};

	flame->weight = weight;
	for (size_t i = 0; i < TC_FLAME_WEIGHTS; i++) {
		reading.roots[i] = tc_tree_child(&flame->tree, &flame->tree.root, i);
		reading.roots[i]->note = "all";
	}
	if ((reading.slot = tc_model_observe(model, &observer, err)) < 0 ||
	    tc_model_run(model, err) || tc_tree_check(&flame->tree, err))
		return -1;
	return choose_root(&reading, err);
}

void tc_flame_free(struct tc_flame *flame)
{
	tc_tree_free(&flame->tree);
}
