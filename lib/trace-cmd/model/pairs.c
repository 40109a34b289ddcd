/* Any two kinds of event that begin and end something, as observers have named them. */
#include "model/trackers.h"

/* Starts that never end must not pile up: a list that is full drops its oldest. */
#define MOST_OPEN 256

static int add_index(struct tc_kind *kind, bool starts, size_t index, struct tc_error *err)
{
	uint32_t *slot = starts ? TC_PUSH(&kind->starts) : TC_PUSH(&kind->ends);

	if (!slot)
		return tc_fail_memory(err);
	*slot = (uint32_t)index;
	kind->has_pairs = true;
	return 0;
}

int tc_machine_add_pair(struct tc_machine *machine, const struct tc_pair_rule *rule,
			struct tc_error *err)
{
	const size_t index = machine->pair_rules.count;
	struct tc_pair_rule *slot = TC_PUSH(&machine->pair_rules);

	if (slot && rule->scope == TC_PAIR_ANYWHERE && !machine->shared_pairs)
		machine->shared_pairs = calloc(TC_PAIR_BUCKETS, sizeof(*machine->shared_pairs));
	if (!slot || (rule->scope == TC_PAIR_ANYWHERE && !machine->shared_pairs))
		return tc_fail_memory(err);
	*slot = *rule;
	if (add_index(&machine->kinds[rule->start->index], true, index, err))
		return -1;
	return add_index(&machine->kinds[rule->end->index], false, index, err);
}

void tc_pairs_free(struct tc_machine *machine)
{
	for (size_t i = 0; machine->kinds && i < machine->trace->catalog->format_count; i++) {
		free(machine->kinds[i].starts.items);
		free(machine->kinds[i].ends.items);
	}
	for (uint32_t cpu = 0; cpu < machine->cpu_count; cpu++)
		free(machine->cpus[cpu].pairs.items);
	for (size_t i = 0; machine->shared_pairs && i < TC_PAIR_BUCKETS; i++)
		free(machine->shared_pairs[i].items);
	free(machine->shared_pairs);
	free(machine->pair_rules.items);
}

/* Without sign, so that fields of different types match. */
static uint64_t key_part(const struct tc_field *field, const struct tc_event *event)
{
	if (!field || field->offset + field->size > event->size)
		return 0;
	return tc_load(event->data + field->offset, field->size, field->big_endian);
}

static uint64_t key_of(const struct tc_pair_rule *rule, const struct tc_field *const fields[2],
		       const struct tc_event *event)
{
	uint64_t first = key_part(fields[0], event);

	if (rule->minus_one_is_zero && tc_sign_extend(first, fields[0]->size) == -1)
		first = 0;
	return first + key_part(fields[1], event) * UINT64_C(0x9e3779b97f4a7c15);
}

static bool holds_text(const struct tc_pair_text *wanted, const struct tc_event *event)
{
	struct tc_bytes text;

	if (TC_LIKELY(!wanted->field))
		return true;
	text = tc_field_string(wanted->field, event->data, event->size);
	return memmem(text.data, text.size, wanted->text, strlen(wanted->text)) != NULL;
}

static struct tc_open_pairs *holder(const struct tc_scene *scene, const struct tc_pair_rule *rule,
				    struct tc_task *task, uint64_t key)
{
	if (rule->scope == TC_PAIR_ANYWHERE)
		return &scene->machine->shared_pairs[(key * UINT64_C(0xff51afd7ed558ccd) >> 32) %
						     TC_PAIR_BUCKETS];
	return rule->scope == TC_PAIR_ON_CPU ? &scene->cpu->pairs : &task->pairs;
}

static struct tc_open_pair *find(const struct tc_open_pairs *list, uint32_t rule, uint64_t key)
{
	for (size_t i = list->count; i--;)
		if (list->items[i].rule == rule && list->items[i].key == key)
			return &list->items[i];
	return NULL;
}

static void remove_pair(struct tc_open_pairs *list, struct tc_open_pair *open)
{
	const size_t after = --list->count - (size_t)(open - list->items);

	if (after)
		memmove(open, open + 1, after * sizeof(*open));
}

/* A CPU's own list is emptied by its losses. */
static bool is_unbroken(const struct tc_scene *scene, const struct tc_pair_rule *rule,
			const struct tc_open_pair *open)
{
	if (rule->scope == TC_PAIR_IN_TASK && !rule->start_task)
		return tc_all_seen_since(scene->task, &open->began);
	return rule->scope == TC_PAIR_ON_CPU || tc_no_gap_since(scene->machine, &open->began);
}

static bool passes_for_any_task(const struct tc_scene *scene, const struct tc_mark *began)
{
	struct tc_interval is;

	tc_set_interval(&is, scene->machine, NULL, began, scene->machine->now, scene->cpu->number,
			true, began->passes_filters || scene->passes_filters);
	return is.selected;
}

static void end_pair(const struct tc_scene *scene, uint32_t index)
{
	const struct tc_pair_rule *rule = &scene->machine->pair_rules.items[index];
	const struct tc_observer *observer = &scene->machine->model->observers[rule->slot];
	const uint64_t key = key_of(rule, rule->end_key, scene->event);
	struct tc_open_pairs *list = holder(scene, rule, scene->task, key);
	struct tc_open_pair *open = find(list, index, key);

	if (!open || !holds_text(&rule->end_text, scene->event))
		return;
	if (is_unbroken(scene, rule, open)) {
		struct tc_pair pair = { .rule = rule, .open = open, .end = scene->event };

		tc_set_interval_until(&pair.is, scene, &open->began, true);
		pair.passes_but_for_task =
			pair.is.selected || passes_for_any_task(scene, &open->began);
		observer->pair(observer->context, &pair);
	}
	remove_pair(list, open);
}

static void start_pair(const struct tc_scene *scene, uint32_t index)
{
	const struct tc_pair_rule *rule = &scene->machine->pair_rules.items[index];
	const int32_t pid = (int32_t)tc_scene_number(scene, rule->start_task);
	struct tc_task *task = !rule->start_task || pid == scene->task->pid
				       ? scene->task
				       : tc_task_living(scene->machine, pid, scene->cpu->number);
	const uint64_t key = key_of(rule, rule->start_key, scene->event);
	struct tc_open_pairs *list = task ? holder(scene, rule, task, key) : NULL;
	struct tc_open_pair *open =
		list && rule->repeats != TC_PAIR_NESTS ? find(list, index, key) : NULL;

	if (!list || !holds_text(&rule->start_text, scene->event) ||
	    (open && rule->repeats == TC_PAIR_KEEPS_FIRST && is_unbroken(scene, rule, open)))
		return;
	if (open || list->count == MOST_OPEN)
		remove_pair(list, open ? open : list->items);
	open = TC_PUSH(list);
	scene->machine->model->failed |= !open;
	if (open) {
		open->rule = index;
		open->key = key;
		tc_mark_now(&open->began, scene);
		open->starter = tc_who_of(scene->task);
		open->value = tc_scene_number(scene, rule->start_value);
		open->in_interrupt = scene->latest != scene->cpu->latest;
	}
	scene->latest->subject = task->pid;
	scene->latest->key = key;
}

void tc_track_pairs(struct tc_scene *scene)
{
	for (size_t i = 0; i < scene->kind->ends.count; i++)
		end_pair(scene, scene->kind->ends.items[i]);
	for (size_t i = 0; i < scene->kind->starts.count; i++)
		start_pair(scene, scene->kind->starts.items[i]);
}

/* Such an event stands for both ends of a pair. */
void tc_track_measure(struct tc_scene *scene)
{
	struct tc_measure measure = { .scene = scene };
	struct tc_mark began;

	tc_mark_now(&began, scene);
	began.time -= TC_MIN(tc_scene_field(scene, 0), began.time);
	tc_set_interval_until(&measure.is, scene, &began, true);
	TC_TELL(scene->machine->model, measure, &measure);
}

void tc_pairs_take_stack(const struct tc_scene *scene, const struct tc_kind *kind)
{
	const struct tc_latest *latest = scene->latest;

	for (size_t i = 0; i < kind->starts.count; i++) {
		const struct tc_pair_rule *rule =
			&scene->machine->pair_rules.items[kind->starts.items[i]];
		struct tc_task *task = rule->start_task
					       ? tc_machine_task(scene->machine, latest->subject,
								 scene->cpu->number)
					       : scene->task;
		struct tc_open_pair *open = task ? find(holder(scene, rule, task, latest->key),
							kind->starts.items[i], latest->key)
						 : NULL;

		if (open)
			tc_mark_take_stack(&open->began, scene);
	}
}
