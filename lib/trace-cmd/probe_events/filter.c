#include "probe_events/filter.h"

#include <fnmatch.h>

#include "base/buf.h"

#define MAX_DEPTH 64

struct evaluation {
	const char *at;
	const char *group, *name;
	int depth;
	bool malformed;
};

static bool any_of(struct evaluation *state);

static bool accept(struct evaluation *state, char mark)
{
	state->at += strspn(state->at, " \t");
	return *state->at == mark && state->at++;
}

static size_t pattern_length(const char *text)
{
	const char *end = text;

	while (*end && !strchr("!&|() \t", *end)) {
		if (*end == '[' && strchr(end, ']'))
			end = strchr(end, ']');
		end += *end == '\\' && end[1] ? 2 : 1;
	}
	return (size_t)(end - text);
}

static bool pattern(struct evaluation *state)
{
	const size_t length = pattern_length(state->at);
	TC_AUTO_FREE char *text = strndup(state->at, length);
	char *name = text, *colon;

	state->at += length;
	state->malformed |= !length;
	if (!text)
		return false;
	if (state->group && (colon = strpbrk(text, ":/"))) {
		*colon = '\0';
		name = colon + 1;
		if (fnmatch(text, state->group, 0) != 0)
			return false;
	}
	return fnmatch(name, state->name, 0) == 0;
}

static bool term(struct evaluation *state)
{
	bool value = false;

	if (++state->depth > MAX_DEPTH) {
		state->malformed = true;
	} else if (accept(state, '!')) {
		value = !term(state);
	} else if (accept(state, '(')) {
		value = any_of(state);
		state->malformed |= !accept(state, ')');
	} else {
		value = pattern(state);
	}
	state->depth--;
	return value;
}

static bool all_of(struct evaluation *state)
{
	bool value = term(state);

	while (accept(state, '&'))
		value &= term(state);
	return value;
}

static bool any_of(struct evaluation *state)
{
	bool value = all_of(state);

	while (accept(state, '|'))
		value |= all_of(state);
	return value;
}

int tc_name_filter_check(const char *rule, struct tc_error *err)
{
	struct evaluation state = { rule, NULL, "" };

	any_of(&state);
	if (!state.malformed && !*state.at)
		return 0;
	tc_error_set(err, EINVAL, "'%s' is not a filter", rule);
	return tc_hint(err, "Join patterns with !, &, | and parentheses, as in '!_* & *read*'.");
}

bool tc_name_filter_matches(const char *rule, const char *group, const char *name)
{
	return any_of(&(struct evaluation){ rule, group, name });
}
