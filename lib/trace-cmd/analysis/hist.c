#include "analysis/hist.h"

#include <inttypes.h>

#include "analysis/frames.h"
#include "analysis/names.h"
#include "analysis/roles.h"

enum role {
	ROLE_EVENT,
	ROLE_FUNCTION,
	ROLE_ENTRY,
	ROLE_EXIT,
	ROLE_STACK
};

static const struct tc_role_rule rules[] = {
	{ "function", ROLE_FUNCTION, "ip", "parent_ip" },
	{ "funcgraph_entry", ROLE_ENTRY, "func", "depth" },
	{ "funcgraph_exit", ROLE_EXIT, "func", "depth" },
	{ "kernel_stack", ROLE_STACK, "caller", "caller" },
};

struct task {
	struct tc_node *root;
	struct tc_node *current; /* the innermost call that is known to be open */
	uint32_t depth;
};

/* The latest event on a CPU, which a stack trace may follow. */
struct latest {
	struct tc_node *counted;
	struct task *task;
	uint32_t pid;
};

/*
 * While reading, a chain is a path from the outermost caller, so that an event costs one step from
 * its task's current call. Each distinct path is turned round only once, at the end. A node's key
 * is the address of its name.
 */
struct hist {
	struct tc_catalog *catalog;
	struct tc_kind *kinds;
	const char **labels; /* each format's "*name*", once needed */
	struct tc_map tasks, latest;
	struct tc_names names;
	struct tc_tree paths, chains;
	uint64_t events, occurrences;
	bool failed;
};

static const char unknown_name[] = "<unknown>";

static const char *name_at(struct hist *hist, uint64_t address)
{
	const char *name = tc_name_at(&hist->names, hist->catalog, address);

	return name ? name : unknown_name;
}

static const char *starred(struct hist *hist, const char *name)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	tc_buf_printf(&text, "*%s*", name);
	return tc_name(&hist->names, tc_buf_text(&text), text.size);
}

static void return_to(struct task *task, uint64_t depth)
{
	for (; task->depth > depth && task->current->parent; task->depth--)
		task->current = task->current->parent;
}

static void call(struct hist *hist, struct task *task, const char *name)
{
	return_to(task, TC_MOST_FRAMES - 1);
	task->current = tc_tree_step(&hist->paths, task->current, name);
	task->depth++;
}

/* The function tracer marks no returns: go back to the caller if it is open, else start afresh. */
static void follow_function(struct hist *hist, struct task *task, const char *name,
			    const char *caller)
{
	while (task->depth && task->current->note != caller)
		return_to(task, task->depth - 1);
	if (!task->depth)
		call(hist, task, caller);
	call(hist, task, name);
}

static void follow_entry(struct hist *hist, struct task *task, const char *name, uint64_t depth)
{
	return_to(task, depth);
	while (task->depth < TC_MIN(depth, TC_MOST_FRAMES - 1))
		call(hist, task, unknown_name);
	call(hist, task, name);
}

/*
 * Of equal counts, the one that first occurs later comes first, taking the CPUs in turn. A call of
 * a graph occurs when it returns.
 */
static void note_occurrence(struct hist *hist, struct tc_node *node, const struct tc_event *event)
{
	const uint64_t order = (uint64_t)event->cpu << 48 | ++hist->occurrences;

	if (!node->order || order < node->order)
		node->order = order;
}

/* A stack trace knows the callers better, so the event before it is counted there instead. */
static void move_to_stack(struct hist *hist, struct latest *latest, const struct tc_kind *kind,
			  const struct tc_event *event)
{
	const char *name = latest->counted->note;
	struct tc_node *node = latest->task->root;
	uint64_t frames[TC_MOST_FRAMES];

	for (size_t i = tc_stack_frames(event, kind->first, frames); i--;) {
		const char *frame = name_at(hist, frames[i]);

		if (frame != unknown_name)
			node = tc_tree_step(&hist->paths, node, frame);
	}
	latest->counted->tally.count--;
	node = tc_tree_step(&hist->paths, node, *name == '*' ? name : starred(hist, name));
	node->tally.count++;
	note_occurrence(hist, node, event);
}

/* Gives the node at which the event counts, if it does. */
static struct tc_node *follow(struct hist *hist, struct task *task, const struct tc_kind *kind,
			      const struct tc_event *event)
{
	const uint8_t *data = event->data;

	if (kind->role == ROLE_EVENT) {
		const char **label = &hist->labels[event->format->index];

		if (!*label)
			*label = starred(hist, event->format->name);
		return tc_tree_step(&hist->paths, task->current, *label);
	}
	if (kind->role == ROLE_EXIT) {
		const uint64_t depth = tc_field_number(kind->second, data, event->size);

		return_to(task, depth + 1);
		if (task->depth > depth)
			note_occurrence(hist, task->current, event);
		return_to(task, depth);
		return NULL;
	}
	if (kind->role == ROLE_ENTRY)
		follow_entry(hist, task,
			     name_at(hist, tc_field_number(kind->first, data, event->size)),
			     tc_field_number(kind->second, data, event->size));
	else
		follow_function(hist, task,
				name_at(hist, tc_field_number(kind->first, data, event->size)),
				name_at(hist, tc_field_number(kind->second, data, event->size)));
	return task->current;
}

static void add_event(struct hist *hist, const struct tc_event *event)
{
	const uint32_t pid = (uint32_t)tc_common_pid(event->data, hist->catalog->big_endian);
	const uint64_t lane = (uint64_t)event->buffer->index << 48 | (uint64_t)event->cpu << 32;
	/* Every CPU has an idle task of its own, and all have pid 0. */
	struct latest *latest = tc_map_get(&hist->latest, lane);
	struct task *task = latest && latest->pid == pid ? latest->task : NULL;
	const struct tc_kind *kind = &hist->kinds[event->format->index];

	if (!task) {
		task = tc_map_obtain(&hist->tasks, pid ? pid : lane, sizeof(*task));
		latest = tc_map_obtain(&hist->latest, lane, sizeof(*latest));
	}
	if (!task || !latest) {
		hist->failed = true;
		return;
	}
	if (!task->root)
		task->current = task->root = tc_tree_child(&hist->paths, &hist->paths.root, pid);
	if (kind->role == ROLE_STACK) {
		if (latest->counted && latest->task == task)
			move_to_stack(hist, latest, kind, event);
		latest->counted = NULL;
		return;
	}
	*latest = (struct latest){ follow(hist, task, kind, event), task, pid };
	if (!latest->counted)
		return;
	hist->events++;
	latest->counted->tally.count++;
	if (kind->role != ROLE_ENTRY)
		note_occurrence(hist, latest->counted, event);
}

/* Adds PATH to `chains`, innermost first. The first level is keyed by both task and name. */
static void turn_round(struct hist *hist, const struct tc_node *path, const struct tc_node *task,
		       bool merge_tasks)
{
	const uint64_t order = path->order ? path->order : UINT64_MAX; /* 0: it never returned */
	struct tc_node *node =
		tc_tree_child(&hist->chains, &hist->chains.root, merge_tasks ? 0 : task->key);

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

static bool has_one_caller(const struct tc_node *node)
{
	return node->first_child && !node->first_child->next_sibling;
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

static void print_entry(struct hist *hist, struct tc_node *node, bool merge_tasks,
			struct tc_buf *out)
{
	const int32_t pid = (int32_t)node->parent->key;
	const char *name = node->note;
	const int stars = *name == '*';
	TC_AUTO_BUF struct tc_buf margin = { 0 };
	const struct tc_node *last = node;

	tc_buf_printf(out, "  %%%.2f ", percent(node->tally.count, hist->events));
	if (merge_tasks)
		tc_buf_add_text(out, "<all pids>");
	else
		tc_buf_printf(out, " (%d) %s", pid, tc_tasks_name(&hist->catalog->tasks, pid));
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

static void print(struct hist *hist, bool merge_tasks, struct tc_buf *out)
{
	struct tc_node all = { 0 }, **end = &all.first_child;

	for (const struct tc_node *task = hist->paths.root.first_child; task;
	     task = task->next_sibling)
		for (const struct tc_node *path = task; (path = tc_node_walk(path, task));)
			if (path->tally.count)
				turn_round(hist, path, task, merge_tasks);

	/* The entries of all tasks are ranked together. */
	for (struct tc_node *task = hist->chains.root.first_child; task; task = task->next_sibling)
		for (*end = task->first_child; *end;)
			end = &(*end)->next_sibling;
	tc_node_sort(&all, more_common);
	for (struct tc_node *entry = all.first_child; entry; entry = entry->next_sibling) {
		print_entry(hist, entry, merge_tasks, out);
		tc_buf_add_text(out, entry->next_sibling ? "\n" : "");
	}
}

static void free_hist(struct hist *hist)
{
	free(hist->kinds);
	free(hist->labels);
	tc_map_free(&hist->tasks, free);
	tc_map_free(&hist->latest, free);
	tc_names_free(&hist->names);
	tc_tree_free(&hist->paths);
	tc_tree_free(&hist->chains);
}

int tc_hist(struct tc_selection *selection, bool merge_tasks, struct tc_buf *out,
	    struct tc_error *err)
{
	struct tc_catalog *catalog = tc_stream_trace(tc_selection_stream(selection), 0)->catalog;
	TC_AUTO(free_hist) struct hist hist = { .catalog = catalog };

	hist.kinds = tc_allocate((catalog->format_count + 1) * sizeof(*hist.kinds), err);
	hist.labels = tc_allocate((catalog->format_count + 1) * sizeof(*hist.labels), err);
	if (!hist.kinds || !hist.labels)
		return -1;
	for (size_t i = 0; i < catalog->format_count; i++)
		hist.kinds[i] = tc_kind_of(&catalog->formats[i], rules, TC_COUNT(rules));
	for (const struct tc_event *event; (event = tc_selection_next(selection));)
		if (event->format)
			add_event(&hist, event);
	if (hist.failed || hist.names.failed || hist.paths.failed)
		return tc_fail_memory(err);
	print(&hist, merge_tasks, out);
	return tc_tree_check(&hist.chains, err) || tc_buf_check(out, err) ? -1 : 0;
}
