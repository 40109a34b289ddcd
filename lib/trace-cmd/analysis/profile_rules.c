/* Which events pair up in a profile. */
#include "analysis/profile_state.h"

struct pair {
	const char *start_system, *start, *start_field, *start_task;
	const char *end_system, *end, *end_field;
	enum tc_profile_role role;
	bool is_interrupt, pinned, global;
};

static struct tc_profile_rule *find_rule(struct tc_profile_rule *rules,
					 const struct tc_catalog *catalog, const char *system,
					 const char *name)
{
	const struct tc_format *format = tc_catalog_find(catalog, system, name);

	return format ? &rules[format->index] : NULL;
}

static int find_field(const struct tc_profile_rule *rule, const char *name,
		      const struct tc_field **field, struct tc_error *err)
{
	*field = tc_format_field(rule->format, name);
	if (*field && (*field)->kind == TC_FIELD_NUMBER)
		return 0;
	return tc_fail(err, ENOENT, "%s has no numeric field %s", rule->format->name, name);
}

/* Fails with ENOENT if the trace lacks one of the events or fields. */
static int add_pair(struct tc_profile_rule *rules, const struct tc_catalog *catalog,
		    const struct pair *pair, struct tc_error *err)
{
	struct tc_profile_rule *start = find_rule(rules, catalog, pair->start_system, pair->start);
	struct tc_profile_rule *end = find_rule(rules, catalog, pair->end_system, pair->end);
	const struct tc_field *value, *end_value, *task = NULL;
	struct tc_profile_ending *ending;

	if (!start || !end)
		return tc_fail(err, ENOENT, "the trace has no event %s",
			       start ? pair->end : pair->start);
	if (find_field(start, pair->start_field, &value, err) ||
	    find_field(end, pair->end_field, &end_value, err) ||
	    (pair->start_task && find_field(start, pair->start_task, &task, err)))
		return -1;
	ending = TC_PUSH(&end->endings);
	if (!ending)
		return tc_fail_memory(err);
	*ending = (struct tc_profile_ending){ start, end_value };
	start->role = pair->role;
	start->value = value;
	start->starts = true;
	start->start_task = task;
	start->pinned = pair->pinned;
	start->owner = !pair->global ? TC_OWNER_TASK : pair->pinned ? TC_OWNER_CPU : TC_OWNER_ALL;
	return 0;
}

static void split_event(char *text, const char **system, const char **name)
{
	*system = text && strchr(text, ':') ? strsep(&text, ":") : NULL;
	*name = text;
}

static int add_hook(struct tc_profile_rule *rules, const struct tc_catalog *catalog,
		    const char *hook, struct tc_error *err)
{
	TC_AUTO_FREE char *copy = strdup(hook);
	char *end = copy, *start = strsep(&end, "/");
	struct pair pair = { .role = TC_ROLE_OTHER };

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
	return add_pair(rules, catalog, &pair, err) ? tc_context(err, "hook '%s'", hook) : 0;
}

static int add_standard_pairs(struct tc_profile_rule *rules, const struct tc_catalog *catalog,
			      bool interrupts_by_cpu, struct tc_error *err)
{
	static const struct pair pairs[] = {
		{ "irq", "irq_handler_entry", "irq", NULL, "irq", "irq_handler_exit", "irq",
		  TC_ROLE_OTHER, true, true },
		{ "irq", "softirq_entry", "vec", NULL, "irq", "softirq_exit", "vec",
		  TC_ROLE_SOFTIRQ, true, true },
		{ "irq", "softirq_raise", "vec", NULL, "irq", "softirq_entry", "vec",
		  TC_ROLE_SOFTIRQ, true, true },
		{ "ftrace", "funcgraph_entry", "func", NULL, "ftrace", "funcgraph_exit", "func",
		  TC_ROLE_FUNCTION },
		{ NULL, "sys_enter", "id", NULL, NULL, "sys_exit", "id", TC_ROLE_SYSCALL },
	};

	for (size_t i = 0; i < TC_COUNT(pairs); i++) {
		struct pair pair = pairs[i];

		pair.global = pair.is_interrupt && interrupts_by_cpu;
		if (add_pair(rules, catalog, &pair, err) && err->code != ENOENT)
			return -1;
	}
	return 0;
}

static void start_rule(struct tc_profile_rule *rule, const struct tc_format *format)
{
	const char *name = format->name;

	rule->format = format;
	rule->role = TC_ROLE_OTHER;
	rule->owner = TC_OWNER_TASK;
	if (format->fields.count > format->common_count)
		rule->value = &format->fields.items[format->common_count];

	if (strcmp(name, "function") == 0) {
		rule->role = TC_ROLE_FUNCTION;
	} else if (strcmp(name, "sched_process_exec") == 0) {
		rule->role = TC_ROLE_UNCOUNTED;
	} else if (strcmp(name, "kernel_stack") == 0 && tc_format_field(format, "caller")) {
		rule->role = TC_ROLE_STACK;
		rule->value = tc_format_field(format, "caller");
	} else if (strcmp(name, "sched_wakeup") == 0 && tc_format_field(format, "pid")) {
		rule->role = TC_ROLE_WAKEUP;
		rule->value = tc_format_field(format, "pid");
	} else if (strcmp(name, "sched_switch") == 0 && tc_format_field(format, "prev_state") &&
		   tc_format_field(format, "next_pid")) {
		rule->role = TC_ROLE_SWITCH;
		rule->value = tc_format_field(format, "prev_state");
		rule->next_task = tc_format_field(format, "next_pid");
	}
}

int tc_profile_make_rules(struct tc_profile_rule *rules, struct tc_catalog *catalog,
			  const struct tc_profile_options *options, struct tc_error *err)
{
	const struct tc_metadata *meta = catalog->meta;
	const bool by_cpu =
		options->interrupts_by_cpu || tc_metadata_option(meta, TC_OPTION_PROFILE_BY_CPU);

	for (size_t i = 0; i < catalog->format_count; i++)
		start_rule(&rules[i], &catalog->formats[i]);
	if (add_standard_pairs(rules, catalog, by_cpu, err))
		return -1;
	for (size_t i = 0; i < meta->options.count; i++)
		if (meta->options.items[i].id == TC_OPTION_HOOK &&
		    add_hook(rules, catalog, tc_buf_text(&meta->options.items[i].payload), err))
			tc_warn(catalog->log, "%s", err->message);
	for (size_t i = 0; options->hooks && i < options->hooks->count; i++)
		if (add_hook(rules, catalog, options->hooks->items[i], err))
			return -1;
	return 0;
}
