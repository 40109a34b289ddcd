#include "analysis/hist.h"

#include <inttypes.h>

#include "analysis/heading.h"

/*
 * One machine's. While reading, a chain is a path from the outermost caller, so that an event costs
 * one step from its task's current call. Each distinct path is turned round only once, at the end.
 * A task's note is its name at its last counted event; any other node's key is its name's address.
 */
struct hist {
	struct tc_machine *machine;
	int slot;
	bool merge_tasks;
	const char **labels; /* each format's "*name*", once needed */
	struct tc_tree paths, chains;
	uint64_t events, occurrences;
};

struct hists {
	struct hist *items;
	size_t count;
};

static const char unknown_name[] = "<unknown>";

static struct hist *hist_of(const struct hists *hists, const struct tc_machine *machine)
{
	return &hists->items[machine->index];
}

static const char *name_at(struct hist *hist, uint64_t address)
{
	const char *name = tc_machine_function(hist->machine, address);

	return name ? name : unknown_name;
}

static const char *starred(struct hist *hist, const char *name)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	tc_buf_printf(&text, "*%s*", name);
	return tc_name(tc_model_names(hist->machine->model), tc_buf_text(&text), text.size);
}

static inline struct tc_node *task_node(struct hist *hist, struct tc_task *task)
{
	/* The pid is in the low half. All CPUs' idle tasks count as one. */
	if (TC_UNLIKELY(!task->notes[hist->slot]))
		task->notes[hist->slot] = tc_tree_child(
			&hist->paths, &hist->paths.root,
			task->pid && !hist->merge_tasks ? task->id << 32 | (uint32_t)task->pid : 0);
	return task->notes[hist->slot];
}

/* The path of the task's outermost COUNT calls. */
static struct tc_node *path_of(struct hist *hist, struct tc_task *task, size_t count)
{
	struct tc_open_call *frame = count ? &task->frames.items[count - 1] : NULL;
	struct tc_node *node;

	if (!frame || frame->notes[hist->slot])
		return frame ? frame->notes[hist->slot] : task_node(hist, task);
	node = path_of(hist, task, count - 1);
	for (uint32_t depth = count > 1 ? frame[-1].depth + 1 : 0; depth < frame->depth; depth++)
		node = tc_tree_step(&hist->paths, node, unknown_name);
	return frame->notes[hist->slot] =
		       tc_tree_step(&hist->paths, node, name_at(hist, frame->function));
}

/*
 * Of equal counts, the one that first occurs later comes first, taking the CPUs in turn. A call of
 * a graph occurs when it returns.
 */
static void note_occurrence(struct hist *hist, struct tc_node *node, uint32_t cpu)
{
	const uint64_t order = (uint64_t)cpu << 48 | ++hist->occurrences;

	if (!node->order || order < node->order)
		node->order = order;
}

static void on_call(void *context, const struct tc_function_call *call)
{
	struct hist *hist = hist_of(context, call->is.machine);

	if (call->is.whole && call->frame->notes[hist->slot])
		note_occurrence(hist, call->frame->notes[hist->slot], call->is.cpu);
}

/* A stack trace knows the callers better, so the event before it is counted there instead. */
static void move_to_stack(struct hist *hist, struct tc_node *counted, const struct tc_scene *scene)
{
	const char *name = counted->note;
	struct tc_node *node = task_node(hist, scene->task);

	for (size_t i = scene->frame_count; i--;) {
		const char *frame = name_at(hist, scene->frames[i]);

		if (frame != unknown_name)
			node = tc_tree_step(&hist->paths, node, frame);
	}
	counted->tally.count--;
	node = tc_tree_step(&hist->paths, node, *name == '*' ? name : starred(hist, name));
	node->tally.count++;
	note_occurrence(hist, node, scene->cpu->number);
}

static struct tc_node *node_of_event(struct hist *hist, const struct tc_scene *scene)
{
	const struct tc_format *format = scene->event->format;
	struct tc_task *task = scene->task;
	struct tc_node *path = path_of(hist, task, task->frames.count);
	uint64_t function;

	if (scene->kind->role != TC_ROLE_CALL && scene->kind->role != TC_ROLE_FUNCTION) {
		if (TC_UNLIKELY(!hist->labels[format->index]))
			hist->labels[format->index] = starred(hist, format->name);
		return tc_tree_step(&hist->paths, path, hist->labels[format->index]);
	}
	function = tc_scene_number(scene, scene->kind->fields[0]);
	if (TC_LIKELY(task->frames.count &&
		      task->frames.items[task->frames.count - 1].function == function))
		return path;
	return tc_tree_step(&hist->paths, path, name_at(hist, function));
}

static void on_event(void *context, const struct tc_scene *scene)
{
	struct hist *hist = hist_of(context, scene->machine);
	const enum tc_role role = scene->kind->role;
	struct tc_node *counted = NULL;

	if (TC_UNLIKELY(!scene->event->format))
		return;
	if (TC_UNLIKELY(role == TC_ROLE_STACK)) {
		if (scene->selected && scene->latest->notes[hist->slot])
			move_to_stack(hist, scene->latest->notes[hist->slot], scene);
	} else if (scene->selected && role != TC_ROLE_RETURN) {
		counted = node_of_event(hist, scene);
		counted->tally.count++;
		task_node(hist, scene->task)->note = tc_comm_text(tc_scene_comm(scene));
		hist->events++;
		if (role != TC_ROLE_CALL)
			note_occurrence(hist, counted, scene->cpu->number);
	}
	scene->latest->notes[hist->slot] = counted;
}

/* Adds PATH to `chains`, innermost first. The first level is keyed by both task and name. */
static void turn_round(struct hist *hist, const struct tc_node *path, const struct tc_node *task)
{
	const uint64_t order = path->order ? path->order : UINT64_MAX; /* 0: it never returned */
	struct tc_node *node = tc_tree_child(&hist->chains, &hist->chains.root, task->key);

	node->note = task->note;
	for (const struct tc_node *frame = path; frame != task; frame = frame->parent) {
		node = tc_tree_step(&hist->chains, node, frame->note);
		if (!node->tally.count || order < node->order)
			node->order = order;
		node->tally.count += path->tally.count;
	}
}

static bool more_common(const struct tc_node *a, const struct tc_node *b)
{
	return a->tally.count != b->tally.count ? a->tally.count > b->tally.count
						: a->order > b->order;
}

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)part / (double)whole;
}

/* A caller of only some of them is shown with its share, though no other is known. */
static bool has_one_caller(const struct tc_node *node)
{
	return node->first_child && node->first_child->tally.count == node->tally.count;
}

static void print_callers(struct tc_node *node, struct tc_buf *margin, struct tc_buf *out)
{
	const size_t outer = margin->size;

	tc_node_sort(node, more_common);
	for (struct tc_node *caller = node->first_child; caller; caller = caller->next_sibling) {
		struct tc_node *last = caller;

		tc_buf_printf(out, "%s            |\n", tc_buf_text(margin));
		tc_buf_printf(out, "%s            |--%%%.2f-- %s  # %" PRIu64 "\n",
			      tc_buf_text(margin), percent(caller->tally.count, node->tally.count),
			      (const char *)caller->note, caller->tally.count);
		tc_buf_add_text(margin, caller->next_sibling ? "            |" : "             ");
		while (has_one_caller(last)) {
			last = last->first_child;
			tc_buf_printf(out, "%s          %s\n", tc_buf_text(margin),
				      (const char *)last->note);
		}
		print_callers(last, margin, out);
		margin->size = outer;
	}
}

static void print_entry(struct hist *hist, struct tc_node *node, struct tc_buf *out)
{
	const int32_t pid = (int32_t)node->parent->key;
	const char *name = node->note;
	const int stars = *name == '*';
	TC_AUTO_BUF struct tc_buf margin = { 0 };
	const struct tc_node *last = node;

	tc_buf_printf(out, "  %%%.2f ", percent(node->tally.count, hist->events));
	if (hist->merge_tasks)
		tc_buf_add_text(out, "<all pids>");
	else
		tc_buf_printf(out, " (%d) %s", pid, (const char *)node->parent->note);
	tc_buf_printf(out, " %30.*s #%" PRIu64 "\n         |\n         --- %s\n",
		      (int)strlen(name) - 2 * stars, name + stars, node->tally.count, name);

	while (has_one_caller(last))
		last = last->first_child;
	if (last->first_child)
		print_callers(node, &margin, out);
	else
		for (last = node->first_child; last; last = last->first_child)
			tc_buf_printf(out, "          %s\n", (const char *)last->note);
}

static void print(struct hist *hist, struct tc_buf *out)
{
	struct tc_node all = { 0 }, **end = &all.first_child;

	for (const struct tc_node *task = hist->paths.root.first_child; task;
	     task = task->next_sibling)
		for (const struct tc_node *path = task; (path = tc_node_walk(path, task));)
			if (path->tally.count)
				turn_round(hist, path, task);

	/* The entries of all tasks are ranked together. */
	for (struct tc_node *task = hist->chains.root.first_child; task; task = task->next_sibling)
		for (*end = task->first_child; *end;)
			end = &(*end)->next_sibling;
	tc_node_sort(&all, more_common);
	for (struct tc_node *entry = all.first_child; entry; entry = entry->next_sibling) {
		print_entry(hist, entry, out);
		tc_buf_add_text(out, entry->next_sibling ? "\n" : "");
	}
}

static void free_hists(struct hists *hists)
{
	for (size_t i = 0; i < hists->count; i++) {
		free(hists->items[i].labels);
		tc_tree_free(&hists->items[i].paths);
		tc_tree_free(&hists->items[i].chains);
	}
	free(hists->items);
}

int tc_hist(struct tc_model *model, bool merge_tasks, struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO(free_hists) struct hists hists = { 0 };
	const size_t count = tc_model_machine_count(model);
	const struct tc_observer observer = { &hists, .event = on_event, .call = on_call,

					      .subjects = TC_SUBJECT_INFERRED_CALLS |
							  TC_SUBJECT_STACKS };
	const int slot = tc_model_observe(model, &observer, err);

	if (slot < 0 || !(hists.items = tc_allocate(count * sizeof(*hists.items), err)))
		return -1;
	for (hists.count = 0; hists.count < count;) {
		struct tc_machine *machine = tc_model_machine(model, hists.count);
		struct hist *hist = &hists.items[hists.count++];

		*hist = (struct hist){ machine, slot, merge_tasks };
		hist->labels = tc_allocate(
			(machine->trace->catalog->format_count + 1) * sizeof(*hist->labels), err);
		if (!hist->labels)
			return -1;
	}
	if (tc_model_run(model, err))
		return -1;
	for (size_t i = 0; i < count; i++) {
		struct hist *hist = &hists.items[i];

		if (tc_tree_check(&hist->paths, err))
			return -1;
		tc_add_file_heading(hist->machine, out);
		print(hist, out);
		if (tc_tree_check(&hist->chains, err))
			return -1;
	}
	return tc_buf_check(out, err);
}
