#include "analysis/flame.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/copies.h"
#include "analysis/frames.h"
#include "analysis/roles.h"

enum role {
	ROLE_OTHER,
	ROLE_CALL,
	ROLE_RETURN,
	ROLE_STACK,
	ROLE_SWITCH
};

static const struct tc_role_rule rules[] = {
	{ "funcgraph_entry", ROLE_CALL, "func", "depth" },
	{ "funcgraph_exit", ROLE_RETURN, "func", "depth" },
	{ "kernel_stack", ROLE_STACK, "caller", "caller" },
	{ "sched_switch", ROLE_SWITCH, "next_pid", "next_pid" },
};

struct task {
	uint64_t losses; /* as counted when it was last seen: a later one makes the rest stale */

	struct tc_node *call; /* the innermost open one, or the task's own node */
	uint8_t depths[TC_MOST_FRAMES];
	uint32_t open;
	uint64_t since; /* the time before it is already counted */

	struct tc_node *off_cpu; /* NULL while it runs */
	bool awaits_stack;
	uint64_t switched_out;
};

struct reading {
	struct tc_flame *flame;
	const struct tc_stream *stream;
	struct tc_catalog *catalog;
	struct tc_copies copies;
	struct tc_kind *kinds;
	struct tc_node *roots[TC_FLAME_WEIGHTS];
	struct tc_map tasks;
	uint64_t losses;
};

static struct tc_node *task_node(struct reading *reading, enum tc_flame_weight weight, int32_t pid)
{
	const char *name = tc_tasks_name(&reading->catalog->tasks, pid);

	return tc_tree_step(&reading->flame->tree, reading->roots[weight],
			    tc_name(&reading->flame->names, name, strlen(name)));
}

static struct tc_node *frame_node(struct reading *reading, struct tc_node *caller, uint64_t address)
{
	const char *name = tc_name_at(&reading->flame->names, reading->catalog, address);
	char hex[24];

	if (!name)
		name = tc_name(&reading->flame->names, hex,
			       (size_t)snprintf(hex, sizeof(hex), "0x%" PRIx64, address));
	return tc_tree_step(&reading->flame->tree, caller, name);
}

static struct task *find_task(struct reading *reading, const struct tc_event *event, int32_t pid)
{
	const enum role role = (enum role)reading->kinds[event->format->index].role;
	/* Each instance of function_graph counts depths for itself. */
	const uint64_t graph = role == ROLE_CALL || role == ROLE_RETURN ? event->buffer->index : 0;
	/* Every CPU has an idle task of its own, and all have pid 0. */
	const uint64_t key = graph << 48 | (pid ? (uint32_t)pid : (uint64_t)event->cpu << 32);
	struct task *task = tc_map_obtain(&reading->tasks, key, sizeof(*task));

	reading->flame->tree.failed |= !task;
	if (task && task->losses != reading->losses)
		*task = (struct task){ .losses = reading->losses };
	return task;
}

static void add_call(struct reading *reading, struct task *task, int32_t pid,
		     const struct tc_kind *kind, const struct tc_event *event)
{
	const uint64_t depth = tc_field_number(kind->second, event->data, event->size);

	if (depth >= TC_MOST_FRAMES)
		return;
	if (task->open && event->time > task->since)
		task->call->tally.count += event->time - task->since;
	task->since = event->time;
	for (; task->open && task->depths[task->open - 1] >= depth && task->call->parent;
	     task->open--)
		task->call = task->call->parent;
	if (kind->role == ROLE_RETURN || task->open == TC_MOST_FRAMES)
		return;
	if (!task->open)
		task->call = task_node(reading, TC_FLAME_GRAPH, pid);
	task->call = frame_node(reading, task->call,
				tc_field_number(kind->first, event->data, event->size));
	task->depths[task->open++] = (uint8_t)depth;
}

static struct tc_node *stack_node(struct reading *reading, struct tc_node *node,
				  const struct tc_kind *kind, const struct tc_event *event)
{
	/* The kernel puts this in place of the address of a tracer's trampoline. */
	const uint64_t trampoline = INT32_MAX;
	uint64_t frames[TC_MOST_FRAMES];

	for (size_t i = tc_stack_frames(event, kind->first, frames); i--;)
		if (frames[i] != trampoline)
			node = frame_node(reading, node, frames[i]);
	return node;
}

static void add_switch(struct reading *reading, struct task *task, int32_t pid,
		       const struct tc_kind *kind, const struct tc_event *event)
{
	struct task *next = find_task(
		reading, event, (int32_t)tc_field_number(kind->first, event->data, event->size));

	/* It may have run meanwhile on a CPU whose mark of a loss is still to come. */
	if (next && next->off_cpu && event->time > next->switched_out &&
	    !tc_stream_loss_ahead(reading->stream, event->buffer))
		next->off_cpu->tally.count += event->time - next->switched_out;
	if (next)
		next->off_cpu = NULL;
	/* The idle task is not waiting for anything. */
	task->off_cpu = pid ? task_node(reading, TC_FLAME_OFF_CPU, pid) : NULL;
	task->switched_out = event->time;
}

static void add_event(struct reading *reading, const struct tc_event *event)
{
	const struct tc_kind *kind = &reading->kinds[event->format->index];
	const int32_t pid = tc_common_pid(event->data, reading->catalog->big_endian);
	const bool off_cpu = reading->flame->weight == TC_FLAME_OFF_CPU;
	struct task *task;

	if (!kind->role || tc_is_copy(&reading->copies, event) ||
	    !(task = find_task(reading, event, pid)))
		return;
	if (kind->role == ROLE_SWITCH)
		add_switch(reading, task, pid, kind, event);
	else if (kind->role != ROLE_STACK)
		add_call(reading, task, pid, kind, event);
	else if (!off_cpu)
		stack_node(reading, task_node(reading, TC_FLAME_STACKS, pid), kind, event)
			->tally.count++;
	else if (task->awaits_stack && task->off_cpu)
		task->off_cpu = stack_node(reading, task->off_cpu, kind, event);
	if (kind->role >= ROLE_STACK)
		task->awaits_stack = kind->role == ROLE_SWITCH;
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

static void free_reading(struct reading *reading)
{
	free(reading->kinds);
	tc_copies_free(&reading->copies);
	tc_map_free(&reading->tasks, free);
}

int tc_flame_read(struct tc_flame *flame, struct tc_selection *selection,
		  enum tc_flame_weight weight, struct tc_error *err)
{
	const struct tc_stream *stream = tc_selection_stream(selection);
	struct tc_catalog *catalog = tc_stream_trace(stream, 0)->catalog;
	TC_AUTO(free_reading)
	struct reading reading = { flame, stream, catalog, tc_copies_of(stream) };

	flame->weight = weight;
	reading.kinds = tc_allocate((catalog->format_count + 1) * sizeof(*reading.kinds), err);
	if (!reading.kinds)
		return -1;
	for (size_t i = 0; i < catalog->format_count; i++)
		reading.kinds[i] = tc_kind_of(&catalog->formats[i], rules, TC_COUNT(rules));
	for (size_t i = 0; i < TC_FLAME_WEIGHTS; i++) {
		reading.roots[i] = tc_tree_child(&flame->tree, &flame->tree.root, i);
		reading.roots[i]->note = "all";
	}
	for (const struct tc_event *event; (event = tc_selection_next(selection));) {
		reading.losses += !event->data;
		if (event->format)
			add_event(&reading, event);
	}
	if (flame->tree.failed || flame->names.failed)
		return tc_fail_memory(err);
	return choose_root(&reading, err);
}

void tc_flame_free(struct tc_flame *flame)
{
	tc_tree_free(&flame->tree);
	tc_names_free(&flame->names);
}
