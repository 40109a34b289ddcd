#include "model/known_pairs.h"

#include "base/text.h"

#define MARKER_PREFIX "marker:"

static const struct {
	const char *start, *end;
	const char *key[2]; /* the same at both ends */
	const char *value;
	enum tc_pair_scope scope;
	enum tc_pair_repeat repeats;
} known[] = {
	[TC_PAIR_SOFTIRQ_WAIT] = { "softirq_raise",
				   "softirq_entry",
				   { "vec" },
				   NULL,
				   TC_PAIR_ON_CPU,
				   TC_PAIR_KEEPS_FIRST },
	[TC_PAIR_WORK_WAIT] = { "workqueue_queue_work",
				"workqueue_execute_start",
				{ "work" },
				"function",
				TC_PAIR_ANYWHERE,
				TC_PAIR_KEEPS_LAST },
	[TC_PAIR_WORK] = { "workqueue_execute_start",
			   "workqueue_execute_end",
			   { "work" },
			   "function",
			   TC_PAIR_IN_TASK,
			   TC_PAIR_KEEPS_LAST },
	/* A request that was requeued is issued again. */
	[TC_PAIR_BLOCK] = { "block_rq_issue",
			    "block_rq_complete",
			    { "sector", "dev" },
			    "dev",
			    TC_PAIR_ANYWHERE,
			    TC_PAIR_KEEPS_LAST },
	/* A mutex begins once to spin, and again to sleep. */
	[TC_PAIR_LOCK] = { "contention_begin",
			   "contention_end",
			   { "lock_addr" },
			   "flags",
			   TC_PAIR_IN_TASK,
			   TC_PAIR_KEEPS_FIRST },
	[TC_PAIR_HRTIMER] = { "hrtimer_start",
			      "hrtimer_expire_entry",
			      { "hrtimer" },
			      "expires",
			      TC_PAIR_ANYWHERE,
			      TC_PAIR_KEEPS_LAST },
	[TC_PAIR_TIMER] = { "timer_start",
			    "timer_expire_entry",
			    { "timer" },
			    "function",
			    TC_PAIR_ANYWHERE,
			    TC_PAIR_KEEPS_LAST },
};

int tc_machine_follow(struct tc_machine *machine, enum tc_known_pair kind, int slot,
		      struct tc_error *err)
{
	struct tc_pair_rule rule = {
		.start = tc_catalog_find(machine->trace->catalog, NULL, known[kind].start),
		.end = tc_catalog_find(machine->trace->catalog, NULL, known[kind].end),
		.scope = known[kind].scope,
		.repeats = known[kind].repeats,
		.minus_one_is_zero = kind == TC_PAIR_BLOCK,
		.slot = slot,
		.kind = kind,
	};

	if (!rule.start || !rule.end)
		return 0;
	for (size_t i = 0; i < TC_COUNT(rule.start_key) && known[kind].key[i]; i++) {
		rule.start_key[i] = tc_format_field(rule.start, known[kind].key[i]);
		rule.end_key[i] = tc_format_field(rule.end, known[kind].key[i]);
		if (!rule.start_key[i] || !rule.end_key[i])
			return 0;
	}
	rule.start_value =
		known[kind].value ? tc_format_field(rule.start, known[kind].value) : NULL;
	return tc_machine_add_pair(machine, &rule, err);
}

struct span_end {
	const struct tc_format *format;
	const struct tc_field *key;
	struct tc_pair_text text;
};

static int fail_field(const struct tc_format *format, const char *name, struct tc_error *err)
{
	struct tc_suggestion suggestion = { name };

	for (size_t i = 0; i < format->fields.count; i++)
		if (format->fields.items[i].kind == TC_FIELD_NUMBER)
			tc_suggestion_offer(&suggestion, format->fields.items[i].name);
	tc_error_set(err, EINVAL, "%s has no numeric field '%s'", format->name, name);
	return suggestion.best
		       ? tc_hint(err, "Did you mean %s?", suggestion.best)
		       : tc_hint(err, "trace-cmd report -R shows the fields of each event.");
}

/* Leaves `format` NULL if the trace has neither such an event nor markers. */
static int find_end(const struct tc_catalog *catalog, const char *text, struct span_end *end,
		    struct tc_error *err)
{
	const bool is_marker = tc_starts_with(text, MARKER_PREFIX);
	TC_AUTO_FREE char *copy = strdup(text);
	char *field = copy, *name = strsep(&field, "."), *colon;

	if (!copy)
		return tc_fail_memory(err);
	if ((colon = strchr(name, ':')))
		*colon = '\0';
	end->format =
		is_marker ? NULL
			  : tc_catalog_find(catalog, colon ? name : NULL, colon ? colon + 1 : name);
	if (end->format) {
		end->key = field ? tc_format_field(end->format, field) : NULL;
		return field && (!end->key || end->key->kind != TC_FIELD_NUMBER)
			       ? fail_field(end->format, field, err)
			       : 0;
	}
	end->format = tc_catalog_find(catalog, "ftrace", "print");
	end->text = (struct tc_pair_text){ end->format ? tc_format_field(end->format, "buf") : NULL,
					   is_marker ? text + strlen(MARKER_PREFIX) : text };
	end->format = end->text.field ? end->format : NULL;
	return 0;
}

int tc_model_follow_spans(struct tc_model *model, const struct tc_span_ends *ends, int slot,
			  struct tc_error *err)
{
	bool found = false;

	for (size_t i = 0; i < tc_model_machine_count(model); i++) {
		struct tc_machine *machine = tc_model_machine(model, i);
		struct span_end begin = { 0 }, end = { 0 };

		if (find_end(machine->trace->catalog, ends->begin, &begin, err) ||
		    find_end(machine->trace->catalog, ends->end, &end, err))
			return -1;
		if (!begin.format || !end.format)
			continue;
		if (!begin.key != !end.key)
			return tc_fail(err, EINVAL,
				       "name a field in both '%s' and '%s', or in neither",
				       ends->begin, ends->end);
		found = true;
		if (tc_machine_add_pair(
			    machine,
			    &(struct tc_pair_rule){ begin.format,
						    end.format,
						    { begin.key },
						    { end.key },
						    .start_text = begin.text,
						    .end_text = end.text,
						    .scope = begin.key || ends->across_tasks
								     ? TC_PAIR_ANYWHERE
								     : TC_PAIR_IN_TASK,
						    .repeats = TC_PAIR_KEEPS_LAST,
						    .slot = slot,
						    .kind = TC_PAIR_SPAN },
			    err))
			return -1;
	}
	return found ? 0
		     : tc_fail(err, ENOENT, "the trace has no markers, nor events '%s' and '%s'",
			       ends->begin, ends->end);
}

int tc_fail_no_span(const struct tc_span_ends *ends, struct tc_error *err)
{
	tc_error_set(err, ENODATA, "the trace holds no span from '%s' to '%s'", ends->begin,
		     ends->end);
	return tc_hint(
		err, "Each is an event's name, or text in a marker.%s",
		ends->across_tasks ? "" : " If different tasks give the two, add --across-tasks.");
}
