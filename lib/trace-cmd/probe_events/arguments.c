#include "probe_events/arguments.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "event/bit_fields.h"
#include "probe_events/fetch.h"
#include "probe_events/functions.h"
#include "probe_events/points.h"

#define MAX_ARGUMENT_NAME 32
#define LISTED_VARIABLES_SIZE 380
#define GONE_NUMBER "\\" TC_FETCH_GONE
#define GONE_STRING "\\\"" TC_FETCH_GONE_TEXT "\""

struct event {
	const struct tc_probe_spec *spec;
	const struct tc_log *log;
	size_t count;
	struct tc_probe_scope *scopes;
	struct tc_fetch *fetches; /* of the current argument */
	struct tc_buf *lines;
	struct tc_strings names;
};

static bool is_list(const char *expression)
{
	return strcmp(expression, "$params") == 0 || strcmp(expression, "$vars") == 0;
}

static bool needs_scope(const struct tc_probe_argument *argument)
{
	return tc_fetch_needs_types(argument->expression) || is_list(argument->expression) ||
	       (argument->type && strlen(argument->type) == 1);
}

bool tc_probe_names_variables(const struct tc_probe_spec *spec)
{
	for (size_t i = 0; i < spec->arguments.count; i++)
		if (needs_scope(&spec->arguments.items[i]))
			return true;
	return false;
}

static int explain_unknown(struct tc_probe_scope *scope, const struct tc_probe_argument *argument,
			   struct tc_error *err)
{
	TC_AUTO_FREE char *typed =
		strndup(argument->expression, strcspn(argument->expression, "-.["));
	struct tc_suggestion suggestion = { .typed = typed ? typed : "" };
	TC_AUTO_BUF struct tc_buf names = { 0 };

	if (!scope->described) {
		tc_error_set(err, ENOENT,
			     "%s needs debug information, and %s has none for that place",
			     argument->expression, tc_probe_target_name(scope->target));
		return tc_probe_hint_debug_info(scope->target, err);
	}
	for (size_t i = 0; i < scope->variables.count; i++) {
		const struct tc_variable *variable = &scope->variables.items[i];

		tc_suggestion_offer(&suggestion, variable->name);
		if (!variable->global && names.size < LISTED_VARIABLES_SIZE &&
		    tc_fetch_is_possible(scope, variable->name))
			tc_buf_printf(&names, "%s%s", names.size ? ", " : "", variable->name);
	}
	if (!scope->site->frame.scope) {
		tc_error_set(err, ENOENT, "%s; BTF knows only the parameters (%s)", err->message,
			     tc_buf_text(&names));
		return tc_probe_hint_debug_info(scope->target, err);
	}
	tc_error_set_hint(err, "Available there: %s.", names.size ? tc_buf_text(&names) : "none");
	return suggestion.best && strlen(suggestion.typed) > 2
		       ? tc_hint(err, "Did you mean %s? %s", suggestion.best, err->hint)
		       : -1;
}

struct question {
	struct tc_probe_target *target;
	const char *expression;
};

static bool has_value_at(const struct tc_site *site, const void *context)
{
	const struct question *question = context;
	TC_AUTO_SCOPE struct tc_probe_scope scope = { question->target, site };
	struct tc_error ignored;

	return !site->shared_with && tc_probe_scope_load(&scope, &ignored) == 0 &&
	       tc_fetch_is_possible(&scope, question->expression);
}

/* Sets the hint to the nearest lines at which the expression can be recorded, if there are any. */
static bool offer_other_lines(struct event *event, const struct tc_probe_argument *argument,
			      struct tc_error *err)
{
	struct tc_site site = *event->scopes->site;
	TC_AUTO_SITES struct tc_sites others = { 0 };
	TC_AUTO_BUF struct tc_buf lines = { 0 };
	const struct question question = { event->scopes->target, argument->expression };
	struct tc_error ignored;

	if (!site.frame.scope || event->spec->point.returns ||
	    tc_dwarf_function_lines(&(struct tc_sites){ &site, 1 }, site.frame.line, INT_MAX,
				    &others, &ignored))
		return false;
	tc_sites_filter(&others, has_value_at, &question);
	tc_probe_add_nearest_lines(&others, site.line,
				   event->spec->point.function ? site.frame.line : 0, &lines);
	if (lines.size)
		tc_error_set_hint(err, "It is available at line %s of %s.", tc_buf_text(&lines),
				  event->spec->point.function ? site.frame.name : site.file);
	return lines.size;
}

static int explain(struct event *event, const struct tc_probe_argument *argument,
		   struct tc_error *err)
{
	const int code = err->code;

	if (code == TC_PROBE_UNAVAILABLE) {
		tc_error_set(err, code, "%s here", err->message);
		if (!offer_other_lines(event, argument, err))
			tc_error_set_hint(err,
					  "No other line has it either; -V lists what is there.");
	} else if (code == ENOENT) {
		struct tc_error elsewhere;

		explain_unknown(event->scopes, argument, err);
		if (offer_other_lines(event, argument, &elsewhere))
			tc_error_set_hint(err, "%s %s", elsewhere.hint, err->hint);
	}
	return -1;
}

/* The kernel wants identifiers, each once. */
static int settle_name(struct event *event, const struct tc_probe_argument *argument,
		       struct tc_fetch *fetch, struct tc_error *err)
{
	char stem[MAX_ARGUMENT_NAME + 1];

	if (!fetch->name[0])
		return 0;
	if (argument->name && (tc_strings_contain(&event->names, argument->name) ||
			       strlen(argument->name) > MAX_ARGUMENT_NAME))
		return tc_fail(err, EINVAL,
			       "the argument name %s is used twice, or has over %d bytes",
			       argument->name, MAX_ARGUMENT_NAME);
	fetch->name[MAX_ARGUMENT_NAME] = '\0';
	for (char *c = fetch->name; *c; c++)
		if (!isalnum((unsigned char)*c))
			*c = c[0] == ']' ? '\0' : '_';
	memcpy(stem, fetch->name, sizeof(stem));
	for (int n = 2; tc_strings_contain(&event->names, fetch->name); n++)
		snprintf(fetch->name, sizeof(fetch->name), "%.*s_%d", MAX_ARGUMENT_NAME - 4, stem,
			 n);
	return tc_strings_add(&event->names, fetch->name, err);
}

static int write_sign(struct event *event, const struct tc_fetch *model, struct tc_error *err)
{
	const int room = MAX_ARGUMENT_NAME - (int)strlen(TC_SIGN_FIELD_MARK "64_128");
	struct tc_fetch sign = { 0 };

	snprintf(sign.name, sizeof(sign.name), "%.*s" TC_SIGN_FIELD_MARK "%u", room, model->name,
		 model->signed_width);
	if (settle_name(event, &(struct tc_probe_argument){ 0 }, &sign, err))
		return -1;
	for (size_t i = 0; i < event->count; i++) {
		const struct tc_fetch *own = &event->fetches[i];

		tc_buf_printf(&event->lines[i], " %s=%s:%s", sign.name,
			      own->source ? own->source : GONE_NUMBER,
			      (own->source && own->signed_width ? own : model)->sign_type);
	}
	return 0;
}

static int write_argument(struct event *event, const struct tc_probe_argument *argument,
			  struct tc_fetch *model, struct tc_error *err)
{
	const bool text = strstr(model->type, "string");
	size_t missing = 0;

	if (settle_name(event, argument, model, err))
		return -1;
	for (size_t i = 0; i < event->count; i++) {
		const struct tc_fetch *own = &event->fetches[i];
		/* Bit fields of one container size make the same field, whatever their offsets. */
		const char *type = own->source && own->type[0] == 'b' ? own->type : model->type;

		missing += !own->source;
		tc_buf_printf(&event->lines[i], " %s%s%s%s%s", model->name,
			      model->name[0] ? "=" : "",
			      own->source ? own->source
			      : text	  ? GONE_STRING
					  : GONE_NUMBER,
			      type[0] ? ":" : "", type);
	}
	if (missing)
		tc_warn(event->log,
			"%s is not available at %zu of the %zu places: there it reads %s",
			argument->expression, missing, event->count,
			text ? TC_FETCH_GONE_TEXT : TC_FETCH_GONE);
	return model->signed_width ? write_sign(event, model, err) : 0;
}

/* It is enough that one site has the value. */
static int fetch_everywhere(struct event *event, const struct tc_probe_argument *argument,
			    struct tc_error *err)
{
	struct tc_fetch *model = NULL;
	struct tc_error later;

	for (size_t i = 0; i < event->count; i++) {
		struct tc_error *problem = i ? &later : err;

		event->scopes[i].log = model ? NULL : event->log;
		if (tc_fetch_make(&event->scopes[i], argument, &event->fetches[i], problem) == 0) {
			model = model ? model : &event->fetches[i];
		} else if (problem->code != TC_PROBE_UNAVAILABLE && problem->code != ENOENT) {
			*err = *problem;
			return -1;
		}
	}
	return model ? write_argument(event, argument, model, err) : explain(event, argument, err);
}

static int add_argument(struct event *event, const struct tc_probe_argument *argument,
			struct tc_error *err)
{
	const int result = fetch_everywhere(event, argument, err);

	for (size_t i = 0; i < event->count; i++)
		free(TC_TAKE(event->fetches[i].source));
	return result;
}

static int add_list(struct event *event, const struct tc_probe_argument *list, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings seen = { 0 };
	const bool locals = strcmp(list->expression, "$vars") == 0;

	if (list->name || list->type || event->spec->point.returns)
		return tc_fail(err, EINVAL, "%s takes no name or type, and no return probe",
			       list->expression);
	if (!event->scopes->described)
		return explain_unknown(event->scopes, list, err);
	for (struct tc_probe_scope *scope = event->scopes; scope < event->scopes + event->count;
	     scope++) {
		for (size_t i = 0; i < scope->variables.count; i++) {
			const struct tc_variable *variable = &scope->variables.items[i];
			const struct tc_probe_argument one = { .expression = variable->name };

			if (variable->global || !(locals || variable->parameter) ||
			    tc_strings_contain(&seen, variable->name) ||
			    !tc_fetch_is_possible(scope, variable->name))
				continue;
			if (tc_strings_add(&seen, variable->name, err) ||
			    add_argument(event, &one, err))
				return -1;
		}
	}
	for (size_t i = 0; i < event->scopes->variables.count; i++) {
		const struct tc_variable *variable = &event->scopes->variables.items[i];

		if (variable->parameter && !tc_strings_contain(&seen, variable->name))
			tc_warn(event->log, "%s leaves out %s, which is not available at %s",
				list->expression, variable->name, event->spec->point.text);
	}
	return 0;
}

static int add_all(struct event *event, struct tc_error *err)
{
	const struct tc_probe_spec *spec = event->spec;

	for (size_t i = 0; tc_probe_names_variables(spec) && i < event->count; i++)
		if (tc_probe_scope_load(&event->scopes[i], err))
			return -1;
	for (size_t i = 0; i < spec->arguments.count; i++) {
		const struct tc_probe_argument *argument = &spec->arguments.items[i];

		if ((is_list(argument->expression) ? add_list : add_argument)(event, argument, err))
			return -1;
		if (TC_MAX(event->names.count, i + 1) > TC_PROBE_MAX_ARGUMENTS)
			return tc_fail(err, E2BIG, "an event can have at most %d arguments",
				       TC_PROBE_MAX_ARGUMENTS);
	}
	return 0;
}

int tc_probe_add_arguments(struct tc_probe_target *target, const struct tc_probe_spec *spec,
			   const struct tc_sites *sites, struct tc_buf *lines, struct tc_error *err)
{
	TC_AUTO_FREE struct tc_probe_scope *scopes = calloc(sites->count, sizeof(*scopes));
	TC_AUTO_FREE struct tc_fetch *fetches = calloc(sites->count, sizeof(*fetches));
	struct event event = { spec, target->options->log, sites->count, scopes, fetches, lines };
	int result;

	if (!scopes || !fetches)
		return tc_fail_memory(err);
	for (size_t i = 0; i < sites->count; i++)
		scopes[i] = (struct tc_probe_scope){ target, &sites->items[i], NULL,
						     spec->point.returns };
	result = add_all(&event, err);
	for (size_t i = 0; i < sites->count; i++)
		tc_probe_scope_free(&scopes[i]);
	tc_strings_free(&event.names);
	return result ? tc_context(err, "%s", spec->point.text) : 0;
}
