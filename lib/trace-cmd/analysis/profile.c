/* Adds the model's intervals, and the events that are part of none, to a profile's tree. */
#include "analysis/profile_state.h"

static inline struct tc_machine_profile *part_of(const struct tc_profile *profile,
						 const struct tc_machine *machine)
{
	return &profile->machines[machine->index];
}

static __attribute__((noinline)) struct tc_node *add_task(const struct tc_profile *profile,
							  struct tc_task *task)
{
	struct tc_tree *tree = &part_of(profile, task->machine)->tree;
	/* Every CPU has an idle task of its own; they are timed apart, and shown as one. */
	struct tc_node *node = tc_tree_child(
		tree, &tree->root,
		tc_owner_key(TC_OWNER_TASK, (uint32_t)task->pid, task->pid ? task->id : 0));

	node->note = tc_comm_text(task->name->now);
	return task->notes[profile->slot] = node;
}

static inline struct tc_node *task_node(const struct tc_profile *profile, struct tc_task *task)
{
	return TC_LIKELY(task->notes[profile->slot]) ? task->notes[profile->slot]
						     : add_task(profile, task);
}

static inline struct tc_node *find_line(struct tc_profile *profile, struct tc_tree *tree,
					struct tc_node *owner, const struct tc_profile_rule *rule,
					uint64_t value)
{
	const uint64_t mixed = (uintptr_t)owner * 31 + (uintptr_t)rule * 1021 + value;
	struct tc_profile_line *line =
		&profile->recent_lines[tc_fibonacci_hash(mixed, TC_PROFILE_RECENT_BITS)];

	if (TC_UNLIKELY(line->owner != owner || line->rule != rule || line->value != value))
		*line = (struct tc_profile_line){
			owner, rule, value,
			tc_tree_child(tree, tc_tree_child(tree, owner, rule->format->index), value)
		};
	return line->node;
}

static void add_stack(struct tc_tree *tree, struct tc_node *line, const struct tc_node *stack,
		      uint64_t amount, uint64_t at)
{
	for (; stack && stack->parent; stack = stack->parent) {
		line = tc_tree_child(tree, line, stack->key);
		tc_tally_add(&line->tally, amount, at);
	}
}

/* Times IS, from BEGAN on, under RULE. */
static inline void add_time(struct tc_profile *profile, const struct tc_interval *is,
			    const struct tc_mark *began, const struct tc_profile_rule *rule,
			    uint64_t value)
{
	struct tc_tree *tree = &part_of(profile, is->machine)->tree;
	struct tc_node *owner, *line;

	if (!is->whole || !is->selected || !rule || !rule->starts)
		return;
	owner = TC_LIKELY(rule->owner == TC_OWNER_TASK)
			? task_node(profile, is->task)
			: tc_tree_child(tree, &tree->root,
					tc_owner_key(rule->owner,
						     rule->owner == TC_OWNER_CPU ? is->cpu : 0, 0));
	line = find_line(profile, tree, owner, rule, value);
	tc_tally_add(&line->tally, is->end - began->time, is->end);
	if (TC_UNLIKELY(began->stack))
		add_stack(tree, line, began->stack, is->end - began->time, began->stack_time);
}

/* Only sched_wakeup has a line. After another wake-up, the wait stays part of the switch's. */
static void on_wait(void *context, const struct tc_wait *wait)
{
	const struct tc_machine_profile *part = part_of(context, wait->is.machine);
	const struct tc_task *task = wait->is.task;
	const bool has_line = wait->wake && wait->wake->kind == TC_WOKEN_BY_WAKEUP;

	if (has_line && wait->woken)
		add_time(context, &wait->is, wait->is.began, part->wakeups, (uint32_t)task->pid);
	else if (wait->left && (has_line || !wait->wake || wait->woken))
		add_time(context, &wait->is, wait->left, part->switches, task->prev_state);
}

static void on_interrupt(void *context, const struct tc_interrupt *interrupt)
{
	const struct tc_open_interrupt *open = interrupt->open;

	add_time(context, &interrupt->is, &open->entered,
		 &part_of(context, interrupt->is.machine)->rules[open->format],
		 (uint32_t)open->number);
}

static void on_call(void *context, const struct tc_function_call *call)
{
	add_time(context, &call->is, call->is.began, part_of(context, call->is.machine)->calls,
		 call->frame->function);
}

static void on_syscall(void *context, const struct tc_syscall *syscall)
{
	const struct tc_machine_profile *part = part_of(context, syscall->is.machine);

	if (part->has_raw_syscalls && syscall->number == syscall->exit_number)
		add_time(context, &syscall->is, syscall->is.began, part->syscalls,
			 (uint64_t)syscall->number);
}

static void on_pair(void *context, const struct tc_pair *pair)
{
	add_time(context, &pair->is, pair->is.began, pair->rule->note, pair->open->key);
}

static __attribute__((noinline)) void name_idle(struct tc_machine_profile *part,
						const struct tc_event *event)
{
	const struct tc_field *field = tc_format_field(event->format, "prev_comm");

	if (field) {
		const struct tc_bytes name = tc_field_string(field, event->data, event->size);

		memcpy(part->idle_name, name.data, TC_MIN(name.size, sizeof(part->idle_name) - 1));
	}
}

/* A task that is only named has a heading too. */
static void list_task(const struct tc_profile *profile, struct tc_task *task)
{
	if (task && !task->notes[profile->slot] &&
	    tc_criteria_want_task(tc_model_criteria(profile->model), task->pid, task->name->now))
		add_task(profile, task);
}

static inline void see_uncounted(const struct tc_profile *profile, struct tc_machine_profile *part,
				 const struct tc_scene *scene)
{
	switch (scene->kind->role) {
	case TC_ROLE_SWITCH:
		if (!scene->task->pid && !part->idle_name[0])
			name_idle(part, scene->event);
		list_task(profile, scene->cpu->current);
		break;
	case TC_ROLE_WAKEUP:
		list_task(profile, tc_machine_task(scene->machine, scene->latest->subject,
						   scene->cpu->number));
		break;
	case TC_ROLE_STACK:
		if (scene->latest->notes[profile->slot])
			add_stack(&part->tree, scene->latest->notes[profile->slot], scene->stack, 0,
				  0);
		break;
	default:
		break;
	}
}

static void on_event(void *context, const struct tc_scene *scene)
{
	struct tc_profile *profile = context;
	struct tc_machine_profile *part = part_of(profile, scene->machine);
	const struct tc_event *event = scene->event;
	const struct tc_profile_rule *rule;
	struct tc_node *line = NULL;

	if (TC_UNLIKELY(!event->format || scene->is_copy))
		return;
	rule = &part->rules[event->format->index];
	part->has_raw_syscalls |= rule == part->syscalls;
	if (scene->selected && rule->counted) {
		const struct tc_field *field = rule->value;
		const bool fits = field && field->offset + field->size <= event->size;

		line = find_line(
			profile, &part->tree, task_node(profile, scene->task), rule,
			fits ? tc_load(event->data + field->offset, field->size, field->big_endian)
			     : 0);
		line->tally.count++;
	} else if (scene->selected) {
		if (TC_UNLIKELY(!scene->task->notes[profile->slot]))
			list_task(profile, scene->task);
		see_uncounted(profile, part, scene);
	}
	/* By the task's end, its pid may have another's name. */
	if (scene->selected && scene->task->notes[profile->slot])
		task_node(profile, scene->task)->note = tc_comm_text(tc_scene_comm(scene));
	scene->latest->notes[profile->slot] = line;
}

static int start(struct tc_profile *profile, const struct tc_profile_options *options,
		 struct tc_error *err)
{
	const struct tc_observer observer = {
		profile,	 .event = on_event,
		.wait = on_wait, .interrupt = on_interrupt,
		.call = on_call, .syscall = on_syscall,
		.pair = on_pair, .subjects = TC_SUBJECT_STACKS,
	};
	const size_t count = tc_model_machine_count(profile->model);

	profile->machines = tc_allocate(count * sizeof(*profile->machines), err);
	if (!profile->machines ||
	    (profile->slot = tc_model_observe(profile->model, &observer, err)) < 0)
		return -1;
	while (profile->machine_count < count) {
		struct tc_machine *machine =
			tc_model_machine(profile->model, profile->machine_count);
		struct tc_machine_profile *part = &profile->machines[profile->machine_count++];

		part->machine = machine;
		part->by_comm = options->by_comm ||
				tc_metadata_option(machine->trace->meta, TC_OPTION_PROFILE_BY_COMM);
		part->rules = tc_allocate(
			(machine->trace->catalog->format_count + 1) * sizeof(*part->rules), err);
		if (!part->rules || tc_profile_make_rules(part, profile->slot, options, err))
			return -1;
	}
	return 0;
}

struct tc_profile *tc_profile_new(struct tc_model *model, const struct tc_profile_options *options,
				  struct tc_error *err)
{
	struct tc_profile *profile = tc_allocate(sizeof(*profile), err);

	if (!profile)
		return NULL;
	profile->model = model;
	if (start(profile, options, err) == 0)
		return profile;
	tc_profile_free(profile);
	return NULL;
}

void tc_profile_free(struct tc_profile *profile)
{
	if (!profile)
		return;
	for (size_t i = 0; i < profile->machine_count; i++) {
		free(profile->machines[i].rules);
		tc_tree_free(&profile->machines[i].tree);
	}
	free(profile->machines);
	free(profile);
}
