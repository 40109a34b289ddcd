/* Pairs a profile's events up, and adds their times to its tree. */
#include "analysis/frames.h"
#include "analysis/profile_state.h"

/* Starts that never end, such as exit's, must not pile up. */
#define MOST_OPEN 256

struct start {
	const struct tc_profile_rule *rule; /* NULL: none */
	uint64_t value, time;
	const struct tc_node *stack; /* in `stacks`, or NULL */
	uint64_t stack_time;
};

struct tc_profile_owner {
	uint64_t key;
	struct tc_node *node; /* NULL until it has something to show */
	TC_ARRAY(struct start) open;
	struct start away; /* a task's latest switch out, or the wake-up since */

	/* On a CPU, what a stack trace would belong to: a start, or else a counted line. */
	struct start *awaits_stack;
	struct tc_node *counted;
	struct tc_profile_owner *running; /* the task of its latest event */
};

struct tc_profile *tc_profile_new(struct tc_catalog *catalog,
				  const struct tc_profile_options *options, struct tc_error *err)
{
	struct tc_profile *profile = tc_allocate(sizeof(*profile), err);

	if (!profile)
		return NULL;
	profile->catalog = catalog;
	profile->by_comm =
		options->by_comm || tc_metadata_option(catalog->meta, TC_OPTION_PROFILE_BY_COMM);
	profile->stream = options->stream;
	if (options->stream)
		profile->copies = tc_copies_of(options->stream);
	profile->everything = tc_allocate(sizeof(*profile->everything), err);
	profile->rules = tc_allocate((catalog->format_count + 1) * sizeof(*profile->rules), err);
	if (profile->everything && profile->rules &&
	    tc_profile_make_rules(profile->rules, catalog, options, err) == 0)
		return profile;
	tc_profile_free(profile);
	return NULL;
}

static void free_owner(void *pointer)
{
	struct tc_profile_owner *owner = pointer;

	if (owner)
		free(owner->open.items);
	free(owner);
}

void tc_profile_free(struct tc_profile *profile)
{
	if (!profile)
		return;
	for (size_t i = 0; profile->rules && i < profile->catalog->format_count; i++)
		free(profile->rules[i].endings.items);
	free(profile->rules);
	free_owner(profile->everything);
	tc_map_free(&profile->tasks, free_owner);
	tc_map_free(&profile->cpus, free_owner);
	tc_copies_free(&profile->copies);
	tc_tree_free(&profile->tree);
	tc_tree_free(&profile->stacks);
	free(profile);
}

static struct tc_profile_owner *obtain_owner(struct tc_profile *profile, struct tc_map *owners,
					     uint64_t key, enum tc_owner kind, uint32_t number)
{
	struct tc_profile_owner *owner = tc_map_obtain(owners, key, sizeof(*owner));

	if (!owner) {
		profile->tree.failed = true;
		return profile->everything;
	}
	owner->key = (uint64_t)kind << 32 | number;
	if (kind == TC_OWNER_TASK)
		owner->node = tc_tree_child(&profile->tree, &profile->tree.root, owner->key);
	return owner;
}

/* Every CPU has an idle task of its own; they pair apart, and are shown as one. */
static inline struct tc_profile_owner *find_task(struct tc_profile *profile, uint32_t pid,
						 uint32_t cpu)
{
	const uint64_t key = pid ? pid : (uint64_t)cpu << 32;
	struct tc_profile_owner *task = tc_map_get(&profile->tasks, key);

	return TC_LIKELY(task) ? task
			       : obtain_owner(profile, &profile->tasks, key, TC_OWNER_TASK, pid);
}

static inline struct tc_profile_owner *find_cpu(struct tc_profile *profile, uint32_t cpu)
{
	struct tc_profile_owner **recent = &profile->recent_cpus[cpu % TC_PROFILE_RECENT_CPUS];

	if (TC_UNLIKELY(!*recent || (uint32_t)(*recent)->key != cpu))
		*recent = obtain_owner(profile, &profile->cpus, cpu, TC_OWNER_CPU, cpu);
	return *recent;
}

static inline struct tc_node *find_line(struct tc_profile *profile, struct tc_profile_owner *owner,
					const struct tc_profile_rule *rule, uint64_t value)
{
	const uint64_t mixed = (uintptr_t)owner * 31 + (uintptr_t)rule * 1021 + value;
	struct tc_profile_line *line =
		&profile->recent_lines[mixed * UINT64_C(0x9e3779b97f4a7c15) >>
				       (64 - TC_PROFILE_RECENT_BITS)];
	struct tc_tree *tree = &profile->tree;

	if (TC_LIKELY(line->owner == owner && line->rule == rule && line->value == value))
		return line->node;
	if (!owner->node)
		owner->node = tc_tree_child(tree, &tree->root, owner->key);
	*line = (struct tc_profile_line){
		owner, rule, value,
		tc_tree_child(tree, tc_tree_child(tree, owner->node, rule->format->index), value)
	};
	return line->node;
}

static void add_stack(struct tc_profile *profile, struct tc_node *line, const struct tc_node *stack,
		      uint64_t amount, uint64_t at)
{
	for (; stack && stack->parent; stack = stack->parent) {
		line = tc_tree_child(&profile->tree, line, stack->key);
		tc_tally_add(&line->tally, amount, at);
	}
}

static void close_start(struct tc_profile *profile, struct tc_profile_owner *owner,
			const struct start *start, uint64_t time)
{
	struct tc_node *line = find_line(profile, owner, start->rule, start->value);

	tc_tally_add(&line->tally, time - start->time, time);
	add_stack(profile, line, start->stack, time - start->time, start->stack_time);
}

static inline uint64_t read_value(const struct tc_field *field, const struct tc_event *event)
{
	if (!field || field->offset + field->size > event->size)
		return 0;
	return tc_load(event->data + field->offset, field->size, field->big_endian);
}

/* One event's view of who is involved. */
struct scene {
	struct tc_profile *profile;
	const struct tc_event *event;
	struct tc_profile_owner *task, *cpu;
};

static inline struct tc_profile_owner *task_in(const struct scene *scene,
					       const struct tc_field *field)
{
	return find_task(scene->profile, (uint32_t)read_value(field, scene->event),
			 scene->event->cpu);
}

/* Who holds a pair's start until its end comes. */
static struct tc_profile_owner *
keeper(const struct scene *scene, const struct tc_profile_rule *rule, struct tc_profile_owner *task)
{
	if (rule->pinned)
		return scene->cpu;
	return rule->owner == TC_OWNER_ALL ? scene->profile->everything : task;
}

static struct start *find_start(const struct tc_profile_owner *owner,
				const struct tc_profile_rule *rule, uint64_t value)
{
	for (size_t i = owner->open.count; i--;)
		if (owner->open.items[i].rule == rule && owner->open.items[i].value == value)
			return &owner->open.items[i];
	return NULL;
}

static void remove_start(struct tc_profile_owner *owner, struct start *start)
{
	const size_t after = --owner->open.count - (size_t)(start - owner->open.items);

	if (after)
		memmove(start, start + 1, after * sizeof(*start));
}

static void end_pair(const struct scene *scene, const struct tc_profile_ending *ending)
{
	const struct tc_profile_rule *rule = ending->start;
	struct tc_profile_owner *holder = keeper(scene, rule, scene->task);
	struct start *start = find_start(holder, rule, read_value(ending->value, scene->event));

	if (!start)
		return;
	close_start(scene->profile, rule->owner == TC_OWNER_TASK ? scene->task : holder, start,
		    scene->event->time);
	remove_start(holder, start);
}

static struct start *start_pair(const struct scene *scene, const struct tc_profile_rule *rule)
{
	struct tc_profile_owner *holder = keeper(
		scene, rule, rule->start_task ? task_in(scene, rule->start_task) : scene->task);
	const uint64_t value = read_value(rule->value, scene->event);
	struct start *start;

	/* A soft interrupt that is raised again has been waiting since the first time. */
	if (rule->role == TC_ROLE_SOFTIRQ && !rule->endings.count &&
	    find_start(holder, rule, value))
		return NULL;
	/* Room for all at once, so that a start stays in place while its stack is awaited. */
	if (!holder->open.items) {
		holder->open.items = malloc(MOST_OPEN * sizeof(*start));
		scene->profile->tree.failed |= !holder->open.items;
	}
	if (!holder->open.items)
		return NULL;
	if (holder->open.count == MOST_OPEN)
		remove_start(holder, holder->open.items);
	start = &holder->open.items[holder->open.count++];
	*start = (struct start){ rule, value, scene->event->time };
	return start;
}

/* Ends the task's sleep or wait, and starts that of RULE, if any. */
static struct start *change_away(const struct scene *scene, struct tc_profile_owner *task,
				 const struct tc_profile_rule *rule)
{
	const struct tc_stream *stream = scene->profile->stream;

	/* While another CPU loses events, the task may have run there unseen. */
	if (task->away.rule && !(stream && tc_stream_loss_ahead(stream, scene->event->buffer)))
		close_start(scene->profile, task, &task->away, scene->event->time);
	task->away = (struct start){ rule, rule ? read_value(rule->value, scene->event) : 0,
				     scene->event->time };
	return &task->away;
}

static void name_idle(struct tc_profile *profile, const struct tc_event *event)
{
	const struct tc_field *field = tc_format_field(event->format, "prev_comm");

	if (field) {
		const struct tc_bytes name = tc_field_string(field, event->data, event->size);

		memcpy(profile->idle_name, name.data,
		       TC_MIN(name.size, sizeof(profile->idle_name) - 1));
	}
}

static struct start *switch_tasks(const struct scene *scene, const struct tc_profile_rule *rule)
{
	if (!(uint32_t)scene->task->key && !scene->profile->idle_name[0])
		name_idle(scene->profile, scene->event);
	change_away(scene, task_in(scene, rule->next_task), NULL);
	/* It was running, so anything still open missed its end. */
	scene->task->away.rule = NULL;
	return change_away(scene, scene->task, rule);
}

static struct start *wake_task(const struct scene *scene, const struct tc_profile_rule *rule)
{
	struct tc_profile_owner *task = task_in(scene, rule->value);

	if (!task->away.rule || task->away.rule->role != TC_ROLE_SWITCH)
		return NULL;
	return change_away(scene, task, rule);
}

static void attach_stack(const struct scene *scene, const struct tc_profile_rule *rule)
{
	struct tc_tree *stacks = &scene->profile->stacks;
	struct tc_node *stack = &stacks->root;
	uint64_t frames[TC_MOST_FRAMES];

	for (size_t i = tc_stack_frames(scene->event, rule->value, frames); i--;)
		stack = tc_tree_child(stacks, stack, frames[i]);
	if (scene->cpu->awaits_stack) {
		scene->cpu->awaits_stack->stack = stack;
		scene->cpu->awaits_stack->stack_time = scene->event->time;
	} else if (scene->cpu->counted) {
		add_stack(scene->profile, scene->cpu->counted, stack, 0, 0);
	}
}

static void forget_starts(struct tc_profile_owner *owner)
{
	owner->open.count = 0;
	owner->away.rule = NULL;
	owner->awaits_stack = NULL;
	owner->counted = NULL;
}

/* Any end may be among the lost events, so no start from before them can be trusted. */
static void add_loss(struct tc_profile *profile)
{
	const struct tc_map *maps[] = { &profile->tasks, &profile->cpus };

	for (size_t m = 0; m < TC_COUNT(maps); m++)
		for (size_t i = 0; i < maps[m]->capacity; i++)
			if (maps[m]->slots[i].value)
				forget_starts(maps[m]->slots[i].value);
	forget_starts(profile->everything);
}

static inline void add_event(struct tc_profile *profile, const struct tc_event *event)
{
	struct scene scene = { profile, event };
	const struct tc_profile_rule *rule;
	struct tc_node *counted = NULL;
	struct start *start = NULL;
	uint32_t pid;

	if (!event->data)
		add_loss(profile);
	if (!event->format || tc_is_copy(&profile->copies, event))
		return;
	rule = &profile->rules[event->format->index];
	pid = (uint32_t)tc_common_pid(event->data, event->format->big_endian);
	scene.cpu = find_cpu(profile, event->cpu);
	if (!scene.cpu->running || (uint32_t)scene.cpu->running->key != pid)
		scene.cpu->running = find_task(profile, pid, event->cpu);
	scene.task = scene.cpu->running;

	for (size_t i = 0; i < rule->endings.count; i++)
		end_pair(&scene, &rule->endings.items[i]);
	if (rule->starts) {
		start = start_pair(&scene, rule);
	} else if (rule->role == TC_ROLE_SWITCH) {
		start = switch_tasks(&scene, rule);
	} else if (rule->role == TC_ROLE_WAKEUP) {
		start = wake_task(&scene, rule);
	} else if (rule->role == TC_ROLE_STACK) {
		attach_stack(&scene, rule);
	} else if (rule->role != TC_ROLE_UNCOUNTED && !rule->endings.count) {
		counted = find_line(profile, scene.task, rule, read_value(rule->value, event));
		counted->tally.count++;
	}
	scene.cpu->awaits_stack = start;
	scene.cpu->counted = counted;
}

void tc_profile_add(struct tc_profile *profile, const struct tc_event *events, size_t count)
{
	for (const struct tc_event *event = events; event < events + count; event++)
		if (TC_LIKELY(event->buffer->trace->catalog == profile->catalog))
			add_event(profile, event);
}
