#include "analysis/flame.h"

#include <inttypes.h>
#include <stdio.h>

/* The kernel puts this in place of the address of a tracer's trampoline. */
#define TRAMPOLINE INT32_MAX

struct reading {
	struct tc_flame *flame;
	struct tc_model *model;
	int slot;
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

	if (tc_model_machine_count(reading->model) > 1)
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

static void on_event(void *context, const struct tc_scene *scene)
{
	const struct reading *reading = context;
	const enum tc_role role = scene->kind->role;
	const struct tc_task *task = scene->task;

	if (!task || scene->is_copy || !scene->kind->track)
		return;
	if (role == TC_ROLE_STACK && scene->selected) {
		stack_node(
			reading,
			task_node(reading, TC_FLAME_STACKS, scene->machine, tc_scene_comm(scene)),
			scene->machine, scene->stack)
			->tally.count++;
	} else if (role == TC_ROLE_CALL && task->frames.count) {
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

static void on_wait(void *context, const struct tc_wait *wait)
{
	const struct tc_interval *is = &wait->is;

	if (wait->state == TC_STATE_UNKNOWN || wait->state == TC_STATE_DISPLACED ||
	    is->to == is->from || !wait->left || !wait->left->passes_filters)
		return;
	stack_node(context, task_node(context, TC_FLAME_OFF_CPU, is->machine, is->task->name->now),
		   is->machine, wait->left->stack)
		->tally.count += is->to - is->from;
}

static bool name_before(const struct tc_node *a, const struct tc_node *b)
{
	return strcmp(a->note, b->note) < 0;
}

static uint64_t sum_up(struct tc_node *node)
{
	tc_node_sort(node, name_before);
	node->tally.total = node->tally.count;
	for (struct tc_node *child = node->first_child; child; child = child->next_sibling)
		node->tally.total += sum_up(child);
	return node->tally.total;
}

static int choose_root(struct reading *reading, struct tc_error *err)
{
	static const char *const advice[TC_FLAME_WEIGHTS][2] = {
		{ "function_graph calls or stack traces", "-p function_graph, or -e EVENT -T" },
		{ "function_graph calls", "-p function_graph" },
		{ "stack traces", "-e EVENT -T" },
		{ "task that was switched out and back in", "-e sched_switch -T" },
	};
	struct tc_flame *flame = reading->flame;
	const enum tc_flame_weight asked = flame->weight;

	if (asked == TC_FLAME_AUTO)
		flame->weight =
			sum_up(reading->roots[TC_FLAME_GRAPH]) ? TC_FLAME_GRAPH : TC_FLAME_STACKS;
	flame->root = reading->roots[flame->weight];
	if (sum_up(flame->root))
		return 0;
	tc_error_set(err, ENODATA, "the chosen events hold no %s", advice[asked][0]);
	return tc_hint(err, "Record with %s.", advice[asked][1]);
}

int tc_flame_read(struct tc_flame *flame, struct tc_model *model, enum tc_flame_weight weight,
		  struct tc_error *err)
{
	const bool off_cpu = weight == TC_FLAME_OFF_CPU;
	struct reading reading = { flame, model };
	const struct tc_observer observer = {
		&reading,
		.event = off_cpu ? NULL : on_event,
		.wait = off_cpu ? on_wait : NULL,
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
