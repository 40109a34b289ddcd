#include "event/filter.h"

#include "base/text.h"
#include "event/condition.h"

/* What the texts that keep, or those that drop, say of one kind of event. */
struct rules {
	bool always;
	TC_ARRAY(struct tc_bound_condition) conditions;
};

struct kind {
	struct rules keep, drop;
};

struct tc_filter {
	struct tc_catalog *catalog;
	struct kind *kinds; /* by format index */
	bool selective;	    /* some text keeps, so what none keeps is dropped */
	TC_ARRAY(struct tc_condition *) conditions;
};

struct tc_filter *tc_filter_new(struct tc_catalog *catalog, struct tc_error *err)
{
	TC_AUTO_FREE struct tc_filter *filter = tc_allocate(sizeof(*filter), err);

	if (!filter)
		return NULL;
	filter->catalog = catalog;
	filter->kinds = tc_allocate((catalog->format_count + 1) * sizeof(*filter->kinds), err);
	return filter->kinds ? TC_TAKE(filter) : NULL;
}

static void free_rules(struct rules *rules)
{
	for (size_t i = 0; i < rules->conditions.count; i++)
		free(rules->conditions.items[i].fields);
	free(rules->conditions.items);
}

void tc_filter_free(struct tc_filter *filter)
{
	if (!filter)
		return;
	for (size_t i = 0; i < filter->catalog->format_count; i++) {
		free_rules(&filter->kinds[i].keep);
		free_rules(&filter->kinds[i].drop);
	}
	for (size_t i = 0; i < filter->conditions.count; i++) {
		tc_condition_free(filter->conditions.items[i]);
		free(filter->conditions.items[i]);
	}
	free(filter->conditions.items);
	free(filter->kinds);
	free(filter);
}

static int compile_name(regex_t *regex, const char *pattern, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf whole = { 0 };

	tc_buf_printf(&whole, "^%s$", pattern);
	if (regcomp(regex, tc_buf_text(&whole), REG_ICASE | REG_NOSUB))
		return tc_fail(err, EINVAL, "'%s' is not a regular expression", pattern);
	return 0;
}

static bool matches(const regex_t *regex, const char *name)
{
	return regexec(regex, name, 0, NULL, 0) == 0;
}

static int explain_unknown_event(const struct tc_catalog *catalog, const char *system,
				 const char *name, struct tc_error *err)
{
	struct tc_suggestion suggestion = { .typed = name };
	const struct tc_format *elsewhere;

	for (size_t i = 0; i < catalog->format_count; i++) {
		tc_suggestion_offer(&suggestion, catalog->formats[i].name);
		if (!system)
			tc_suggestion_offer(&suggestion, catalog->formats[i].system);
	}
	tc_error_set(err, ENOENT, "the trace has no event %s%s%s", system ? system : "",
		     system ? "/" : "", name);
	elsewhere =
		system && suggestion.best ? tc_catalog_find(catalog, NULL, suggestion.best) : NULL;
	if (elsewhere)
		return tc_hint(err, "Did you mean %s/%s?", elsewhere->system, elsewhere->name);
	if (suggestion.best)
		return tc_hint(err, "Did you mean %s?", suggestion.best);
	if (strchr(name, '*') && !strstr(name, ".*"))
		return tc_hint(err, "Names are regular expressions here: write .* for *.");
	return tc_hint(err, "'trace-cmd report -E' lists its events.");
}

/* Marks the formats that SYSTEM/NAME names. Without SYSTEM, NAME is an event or a system. */
static int choose_named(const struct tc_catalog *catalog, const char *system, const char *name,
			bool *chosen, struct tc_error *err)
{
	regex_t systems, names;
	bool found = false;

	if (compile_name(&names, name, err))
		return -1;
	if (compile_name(&systems, system ? system : name, err)) {
		regfree(&names);
		return -1;
	}
	for (size_t i = 0; i < catalog->format_count; i++) {
		const bool in_system = matches(&systems, catalog->formats[i].system);
		const bool named = matches(&names, catalog->formats[i].name);

		if (system ? in_system && named : in_system || named)
			chosen[i] = found = true;
	}
	regfree(&names);
	regfree(&systems);
	return found ? 0 : explain_unknown_event(catalog, system, name, err);
}

/* An unknown name does not stop the others from being chosen. */
static int choose_events(const struct tc_catalog *catalog, char *list, bool *chosen,
			 struct tc_error *err)
{
	int result = 0;
	bool any = false;

	for (char *name; (name = strsep(&list, ", \t"));) {
		const char *system = strchr(name, '/') ? strsep(&name, "/") : NULL;

		if (!system && !*name)
			continue;
		any = true;
		if (choose_named(catalog, system, *name ? name : ".*", chosen, err) == 0)
			continue;
		if (err->code != ENOENT)
			return -1;
		result = -1;
	}
	if (any)
		return result;
	tc_error_set(err, EINVAL, "it names no event");
	return tc_hint(err, "Write EVENT or 'EVENT: EXPRESSION'; .* names every event.");
}

/* A field that none of the chosen events has is a slip, which would silently match nothing. */
static int check_field(const struct tc_catalog *catalog, const bool *chosen, const char *name,
		       bool as_number, struct tc_error *err)
{
	struct tc_suggestion suggestion = { .typed = name };
	const struct tc_format *event = tc_catalog_find(catalog, NULL, name), *last = NULL;
	const struct tc_field *field, *found = NULL;
	TC_AUTO_BUF struct tc_buf fields = { 0 };

	for (size_t i = 0; i < catalog->format_count; i++) {
		if (!chosen[i])
			continue;
		last = &catalog->formats[i];
		field = tc_format_field(last, name);
		if (field && (!as_number || field->kind == TC_FIELD_NUMBER))
			return 0;
		found = field ? field : found;
		for (size_t f = 0; f < last->fields.count; f++)
			tc_suggestion_offer(&suggestion, last->fields.items[f].name);
	}
	if (!last)
		return 0;
	if (found)
		return tc_fail(err, EINVAL, "%s is not a number, but %s", name, found->type);
	tc_error_set(err, EINVAL, "there is no field %s", name);
	if (event)
		return tc_hint(err, "Did you mean the event %s/%s?", event->system, event->name);
	if (suggestion.best)
		return tc_hint(err, "Did you mean %s?", suggestion.best);
	for (size_t f = last->common_count; f < last->fields.count; f++)
		tc_buf_printf(&fields, " %s", last->fields.items[f].name);
	return tc_hint(err, "Strings go in quotes. The fields of %s are:%s", last->name,
		       tc_buf_text(&fields));
}

static int check_fields(const struct tc_catalog *catalog, const bool *chosen,
			const struct tc_condition *condition, struct tc_error *err)
{
	/* Unknown names first: in `comm == bash`, the missing quotes are the fault to name. */
	for (int as_number = 0; as_number < 2; as_number++) {
		for (size_t i = 0; i < condition->terms.count; i++) {
			const struct tc_term *term = &condition->terms.items[i];

			if (term->kind == TC_TERM_FIELD &&
			    check_field(catalog, chosen, term->text, as_number && !term->as_text,
					err))
				return -1;
		}
	}
	return 0;
}

static const struct tc_condition *add_condition(struct tc_filter *filter, const char *text,
						const bool *chosen, struct tc_error *err)
{
	TC_AUTO_FREE struct tc_condition *owned = tc_allocate(sizeof(*owned), err);
	struct tc_condition **slot = owned ? TC_PUSH(&filter->conditions) : NULL;

	if (!slot) {
		tc_fail_memory(err);
		return NULL;
	}
	*slot = TC_TAKE(owned);
	if (tc_condition_parse(*slot, text, err))
		return NULL;
	return check_fields(filter->catalog, chosen, *slot, err) ? NULL : *slot;
}

static int add_rule(struct rules *rules, const struct tc_condition *condition,
		    const struct tc_format *format, struct tc_error *err)
{
	struct tc_bound_condition bound, *slot;

	if (!condition) {
		rules->always = true;
		return 0;
	}
	if (tc_condition_bind(&bound, condition, format, err))
		return -1;
	slot = TC_PUSH(&rules->conditions);
	if (!slot) {
		free(bound.fields);
		return tc_fail_memory(err);
	}
	*slot = bound;
	return 0;
}

static int add_text(struct tc_filter *filter, const char *text, bool drop, struct tc_error *err)
{
	const struct tc_catalog *catalog = filter->catalog;
	TC_AUTO_FREE bool *chosen = calloc(catalog->format_count + 1, sizeof(*chosen));
	TC_AUTO_FREE char *events = strndup(text, strcspn(text, ":"));
	const char *expression = strchr(text, ':');
	const struct tc_condition *condition = NULL;
	int result;

	if (!chosen || !events)
		return tc_fail_memory(err);
	result = choose_events(catalog, events, chosen, err);
	if (result && err->code != ENOENT)
		return -1;
	if (expression && expression[1 + strspn(expression + 1, " \t")] &&
	    !(condition = add_condition(filter, expression + 1, chosen, err)))
		return -1;
	filter->selective |= !drop;
	for (size_t i = 0; i < catalog->format_count; i++)
		if (chosen[i] && add_rule(drop ? &filter->kinds[i].drop : &filter->kinds[i].keep,
					  condition, &catalog->formats[i], err))
			return -1;
	return result;
}

int tc_filter_add(struct tc_filter *filter, const char *text, bool drop, struct tc_error *err)
{
	return add_text(filter, text, drop, err) ? tc_context(err, "filter '%.200s'", text) : 0;
}

enum tc_filter_verdict tc_filter_verdict(const struct tc_filter *filter,
					 const struct tc_format *format)
{
	/* The spare entry after the last has no rules. */
	const struct kind *kind =
		&filter->kinds[format ? format->index : filter->catalog->format_count];
	const bool kept = !filter->selective || kind->keep.always;

	if (kind->drop.always || (!kept && !kind->keep.conditions.count))
		return TC_FILTER_NEVER;
	return kept && !kind->drop.conditions.count ? TC_FILTER_ALWAYS : TC_FILTER_DEPENDS;
}

static bool rules_hold(const struct rules *rules, struct tc_catalog *catalog,
		       const struct tc_filter_input *input)
{
	if (rules->always)
		return true;
	for (size_t i = 0; i < rules->conditions.count; i++)
		if (tc_condition_holds(&rules->conditions.items[i], catalog, input))
			return true;
	return false;
}

bool tc_filter_keeps(const struct tc_filter *filter, const struct tc_format *format,
		     const struct tc_filter_input *input)
{
	const struct kind *kind =
		&filter->kinds[format ? format->index : filter->catalog->format_count];

	return (!filter->selective || rules_hold(&kind->keep, filter->catalog, input)) &&
	       !rules_hold(&kind->drop, filter->catalog, input);
}

struct tc_field_range tc_filter_range(const struct tc_filter *filter,
				      const struct tc_format *format)
{
	const struct rules *keep = &filter->kinds[format->index].keep;

	if (keep->always || keep->conditions.count != 1)
		return (struct tc_field_range){ 0 };
	return tc_condition_range(keep->conditions.items);
}

bool tc_filter_uses_names(const struct tc_filter *filter)
{
	for (size_t i = 0; i < filter->conditions.count; i++)
		for (size_t t = 0; t < filter->conditions.items[i]->terms.count; t++)
			if (filter->conditions.items[i]->terms.items[t].kind == TC_TERM_COMM)
				return true;
	return false;
}

bool tc_filter_describe(const struct tc_filter *filter, const struct tc_format *format, bool drop,
			struct tc_buf *out)
{
	const struct kind *kind = &filter->kinds[format->index];
	const struct rules *rules = drop ? &kind->drop : &kind->keep;
	const bool several = rules->conditions.count > 1;

	if (rules->always) {
		tc_buf_add_text(out, "TRUE");
		return true;
	}
	for (size_t i = 0; i < rules->conditions.count; i++) {
		tc_buf_add_text(out, i ? " || (" : several ? "(" : "");
		tc_condition_describe(rules->conditions.items[i].condition, out);
		tc_buf_add_text(out, several ? ")" : "");
	}
	return rules->conditions.count > 0;
}
