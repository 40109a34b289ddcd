/* Which events a profile times, which it counts, and how their lines are labelled. */
#include "analysis/profile_state.h"

struct pair {
	const char *start_system, *start, *start_field, *start_task;
	const char *end_system, *end, *end_field;
	enum tc_profile_label label;
	bool pinned, global, keeps_first;
};

static struct tc_profile_rule *find_rule(const struct tc_machine_profile *profile,
					 const char *system, const char *name)
{
	const struct tc_format *format =
		tc_catalog_find(profile->machine->trace->catalog, system, name);

	return format ? &profile->rules[format->index] : NULL;
}

static int find_field(const struct tc_profile_rule *rule, const char *name,
		      const struct tc_field **field, struct tc_error *err)
{
	*field = tc_format_field(rule->format, name);
	if (*field && (*field)->kind == TC_FIELD_NUMBER)
		return 0;
	return tc_fail(err, ENOENT, "%s has no numeric field %s", rule->format->name, name);
}

/*
 * Fails with ENOENT if the trace lacks one of the events or fields. SLOT is -1 for a pair that the
 * model times by itself.
 */
static int add_pair(const struct tc_machine_profile *profile, int slot, const struct pair *pair,
		    struct tc_error *err)
{
	struct tc_profile_rule *start = find_rule(profile, pair->start_system, pair->start);
	struct tc_profile_rule *end = find_rule(profile, pair->end_system, pair->end);
	struct tc_pair_rule rule = {
		.scope = pair->pinned	? TC_PAIR_ON_CPU
			 : pair->global ? TC_PAIR_ANYWHERE
					: TC_PAIR_IN_TASK,
		.repeats = pair->keeps_first ? TC_PAIR_KEEPS_FIRST : TC_PAIR_NESTS,
		.slot = slot,
		.note = start,
	};

	if (!start || !end)
		return tc_fail(err, ENOENT, "the trace has no event %s",
			       start ? pair->end : pair->start);
	if (find_field(start, pair->start_field, rule.start_key, err) ||
	    find_field(end, pair->end_field, rule.end_key, err) ||
	    (pair->start_task && find_field(start, pair->start_task, &rule.start_task, err)))
		return -1;
	rule.start = start->format;
	rule.end = end->format;
	start->label = pair->label;
	start->starts = true;
	start->counted = end->counted = false;
	start->owner = !pair->global ? TC_OWNER_TASK : pair->pinned ? TC_OWNER_CPU : TC_OWNER_ALL;
	return slot < 0 ? 0 : tc_machine_add_pair(profile->machine, &rule, err);
}

static void split_event(char *text, const char **system, const char **name)
{
	*system = text && strchr(text, ':') ? strsep(&text, ":") : NULL;
	*name = text;
}

static int add_hook(const struct tc_machine_profile *profile, int slot, const char *hook,
		    struct tc_error *err)
{
	TC_AUTO_FREE char *copy = strdup(hook);
	char *end = copy, *start = strsep(&end, "/");
	struct pair pair = { .label = TC_LABEL_OTHER };

	if (!copy)
		return tc_fail_memory(err);
	split_event(strsep(&start, ","), &pair.start_system, &pair.start);
	pair.start_field = strsep(&start, ",");
	pair.start_task = start;
	split_event(strsep(&end, ","), &pair.end_system, &pair.end);
	pair.end_field = strsep(&end, ",");
	if (!pair.start_field || !pair.end_field || (end && end[strspn(end, "pPgGsS")])) {
		tc_error_set(err, EINVAL, "hook '%s' is not well formed", hook);
		return tc_hint(
			err, "Write [SYSTEM:]START,FIELD[,PID_FIELD]/[SYSTEM:]END,FIELD[,FLAGS].");
	}
	pair.pinned = end && strpbrk(end, "pP");
	pair.global = end && strpbrk(end, "gG");
	return add_pair(profile, slot, &pair, err) ? tc_context(err, "hook '%s'", hook) : 0;
}

static int add_standard_pairs(struct tc_machine_profile *profile, int slot, bool interrupts_by_cpu,
			      struct tc_error *err)
{
	static const struct pair pairs[] = {
		{ "irq", "irq_handler_entry", "irq", NULL, "irq", "irq_handler_exit", "irq",
		  TC_LABEL_OTHER, true },
		{ "irq", "softirq_entry", "vec", NULL, "irq", "softirq_exit", "vec",
		  TC_LABEL_SOFTIRQ, true },
		/* A soft interrupt that is raised again has been waiting since the first time. */
		{ "irq", "softirq_raise", "vec", NULL, "irq", "softirq_entry", "vec",
		  TC_LABEL_SOFTIRQ, true, .keeps_first = true },
		{ "ftrace", "funcgraph_entry", "func", NULL, "ftrace", "funcgraph_exit", "func",
		  TC_LABEL_FUNCTION },
		{ NULL, "sys_enter", "id", NULL, NULL, "sys_exit", "id", TC_LABEL_SYSCALL },
	};

	for (size_t i = 0; i < TC_COUNT(pairs); i++) {
		struct pair pair = pairs[i];

		pair.global = pair.pinned && interrupts_by_cpu;
		if (add_pair(profile, pair.keeps_first ? slot : -1, &pair, err) &&
		    err->code != ENOENT)
			return -1;
	}
	profile->calls = find_rule(profile, "ftrace", "funcgraph_entry");
	profile->syscalls = find_rule(profile, NULL, "sys_enter");
	return 0;
}

static void start_rule(struct tc_machine_profile *profile, const struct tc_format *format)
{
	const enum tc_role role = profile->machine->kinds[format->index].role;
	struct tc_profile_rule *rule = &profile->rules[format->index];

	*rule = (struct tc_profile_rule){ format, TC_LABEL_OTHER, .owner = TC_OWNER_TASK };
	if (format->fields.count > format->common_count)
		rule->value = &format->fields.items[format->common_count];
	rule->starts = role == TC_ROLE_SWITCH || role == TC_ROLE_WAKEUP;
	rule->counted = !rule->starts && role != TC_ROLE_STACK && role != TC_ROLE_EXEC;
	if (role == TC_ROLE_FUNCTION) {
		rule->label = TC_LABEL_FUNCTION;
	} else if (role == TC_ROLE_WAKEUP) {
		rule->label = TC_LABEL_WAKEUP;
		profile->wakeups = rule;
	} else if (role == TC_ROLE_SWITCH) {
		rule->label = TC_LABEL_SWITCH;
		profile->switches = rule;
	}
}

int tc_profile_make_rules(struct tc_machine_profile *profile, int slot,
			  const struct tc_profile_options *options, struct tc_error *err)
{
	const struct tc_catalog *catalog = profile->machine->trace->catalog;
	const struct tc_metadata *meta = catalog->meta;
	const bool by_cpu =
		options->interrupts_by_cpu || tc_metadata_option(meta, TC_OPTION_PROFILE_BY_CPU);

	for (size_t i = 0; i < catalog->format_count; i++)
		start_rule(profile, &catalog->formats[i]);
	if (add_standard_pairs(profile, slot, by_cpu, err))
		return -1;
	for (size_t i = 0; i < meta->options.count; i++)
		if (meta->options.items[i].id == TC_OPTION_HOOK &&
		    add_hook(profile, slot, tc_buf_text(&meta->options.items[i].payload), err))
			tc_warn(catalog->log, "%s", err->message);
	for (size_t i = 0; options->hooks && i < options->hooks->count; i++)
		if (add_hook(profile, slot, options->hooks->items[i], err))
			return -1;
	return 0;
}
