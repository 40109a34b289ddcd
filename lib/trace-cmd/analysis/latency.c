#include "analysis/latency.h"

#include <fnmatch.h>

static uint64_t group_key(struct tc_latency *latency, const struct tc_latency_sample *sample)
{
	switch (latency->options.by) {
	case TC_BY_TASK:
		/* All CPUs' idle tasks make one row. */
		return sample->task.pid ? sample->task.id : 0;
	case TC_BY_COMM:
		return (uintptr_t)sample->task.comm;
	case TC_BY_CPU:
		return sample->is->cpu;
	default:
		return (uintptr_t)tc_latency_key(&latency->probe, sample);
	}
}

static void add_up(struct tc_latency *latency, const struct tc_latency_sample *sample)
{
	const struct tc_interval *is = sample->is;
	struct tc_machine_latency *part = &latency->machines[is->machine->index];
	struct tc_latency_group *group =
		tc_map_obtain(&part->groups, group_key(latency, sample), sizeof(*group));
	struct tc_incident *worst = tc_durations_add(&part->durations, is, sample->duration);

	if (worst) {
		worst->task = sample->task;
		worst->name = tc_latency_key(&latency->probe, sample);
	}
	if (!group || !tc_distribution_add(&group->times, sample->duration, is->start) ||
	    !tc_distribution_add(&part->times, sample->duration, is->start)) {
		tc_model_fail(latency->probe.model);
		return;
	}
	if (TC_UNLIKELY(!group->key)) {
		group->key = tc_latency_key(&latency->probe, sample);
		group->cpu = is->cpu;
	}
	/* Member by member, for the reason given at tc_set_mark. */
	group->task.id = sample->task.id;
	group->task.pid = sample->task.pid;
	group->task.comm = sample->task.comm;
	group->self += sample->self;
}

static void take(void *context, const struct tc_latency_sample *sample)
{
	struct tc_latency *latency = context;
	const struct tc_latency_options *options = &latency->options;
	struct tc_latency_sample named;

	if (sample->duration < options->least ||
	    (options->key && fnmatch(options->key, tc_latency_key(&latency->probe, sample), 0)))
		return;
	if (!options->list) {
		add_up(latency, sample);
		return;
	}
	named = *sample;
	named.name = tc_latency_key(&latency->probe, sample);
	options->list(options->context, &named);
}

int tc_latency_start(struct tc_latency *latency, struct tc_model *model,
		     const struct tc_latency_options *options, struct tc_error *err)
{
	const struct tc_latency_info *info = tc_latency_info(options->kind);

	if (!info->key && (options->by == TC_BY_KEY || options->key))
		return tc_fail(err, EINVAL,
			       "%s latency has no key: group or choose it by task or CPU",
			       info->name);
	if (options->order == TC_ORDER_SELF && !tc_latency_has_self_time(options->kind))
		return tc_fail(err, EINVAL, "only functions and interrupts have self time");
	latency->options = *options;
	if (options->by == TC_BY_DEFAULT)
		latency->options.by =
			info->key && options->kind != TC_LATENCY_RUNQUEUE ? TC_BY_KEY : TC_BY_TASK;
	latency->machines =
		tc_allocate(tc_model_machine_count(model) * sizeof(*latency->machines), err);
	if (!latency->machines)
		return -1;
	for (; latency->machine_count < tc_model_machine_count(model); latency->machine_count++)
		latency->machines[latency->machine_count].machine =
			tc_model_machine(model, latency->machine_count);
	latency->probe = (struct tc_latency_probe){ 1u << options->kind, options->ends,
						    !options->list, take, latency };
	return tc_latency_probe_start(&latency->probe, model, err);
}

static int compare_groups(const void *a, const void *b)
{
	const struct tc_latency_group *left = *(struct tc_latency_group *const *)a,
				      *right = *(struct tc_latency_group *const *)b;

	if (left->weight != right->weight)
		return left->weight > right->weight ? -1 : 1;
	if (left->times.tally.max_at != right->times.tally.max_at)
		return left->times.tally.max_at < right->times.tally.max_at ? -1 : 1;
	return left->cpu != right->cpu ? (left->cpu < right->cpu ? -1 : 1)
				       : strcmp(left->key, right->key);
}

static int rank(struct tc_machine_latency *part, enum tc_latency_order order, struct tc_error *err)
{
	for (size_t i = 0; i < part->groups.capacity; i++) {
		struct tc_latency_group *group = part->groups.slots[i].value, **slot;

		if (!group)
			continue;
		if (!(slot = TC_PUSH(&part->ranked)))
			return tc_fail_memory(err);
		*slot = group;
		group->weight = (const uint64_t[]){
			[TC_ORDER_MAX] = group->times.tally.max,
			[TC_ORDER_TOTAL] = group->times.tally.total,
			[TC_ORDER_MEAN] = group->times.tally.total / group->times.tally.count,
			[TC_ORDER_COUNT] = group->times.tally.count,
			[TC_ORDER_SELF] = group->self,
		}[order];
	}
	if (part->ranked.count)
		qsort(part->ranked.items, part->ranked.count, sizeof(void *), compare_groups);
	return 0;
}

int tc_latency_finish(struct tc_latency *latency, struct tc_error *err)
{
	const struct tc_latency_options *options = &latency->options;
	const struct tc_latency_info *info = tc_latency_info(options->kind);

	for (size_t i = 0; i < latency->machine_count; i++)
		if (rank(&latency->machines[i], options->order, err))
			return -1;
	/* A choice that leaves nothing is an answer. A trace that cannot tell is none. */
	if (latency->probe.has_any || options->is_live)
		return 0;
	if (options->kind == TC_LATENCY_SPAN)
		return tc_fail_no_span(&options->ends, err);
	tc_error_set(err, ENODATA, "the trace holds no %s latency%s", info->name,
		     tc_model_criteria(latency->probe.model)->has_to ? " up to that time" : "");
	return tc_hint(err, "Record it with: trace-cmd record %s", info->recording);
}

static void free_group(void *group)
{
	tc_distribution_free(&((struct tc_latency_group *)group)->times);
	free(group);
}

void tc_latency_free(struct tc_latency *latency)
{
	for (size_t i = 0; i < latency->machine_count; i++) {
		tc_distribution_free(&latency->machines[i].times);
		tc_map_free(&latency->machines[i].groups, free_group);
		free(latency->machines[i].ranked.items);
	}
	free(latency->machines);
	tc_latency_probe_free(&latency->probe);
}
