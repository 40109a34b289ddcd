#include "probe_events/value.h"

#include <ctype.h>

#include "base/text.h"

#define LISTED_MEMBERS_SIZE 400

struct walk {
	struct tc_probe_scope *scope;
	const char *expression, *at;
	struct tc_value *value;
	/* Not located until we know which part is wanted, as the parts may lie apart. */
	struct tc_variable variable;
	bool located;
};

static char *take_name(struct walk *walk)
{
	const char *start = walk->at;

	while (isalnum((unsigned char)*walk->at) || *walk->at == '_' || *walk->at == '$')
		walk->at++;
	return strndup(start, (size_t)(walk->at - start));
}

/* Moves the whole bytes of the offset into the address. */
static void settle(struct tc_value *value)
{
	if (value->location.in_memory && !value->bit_size) {
		value->location.addend += (uint64_t)((int64_t)value->bit_offset / 8);
		value->bit_offset = 0;
	}
}

static void locate(struct walk *walk)
{
	struct tc_value *value = walk->value;
	const uint64_t start = value->bit_offset / 8;
	uint64_t offset = start;

	if (!walk->located) {
		value->location = walk->variable.location;
		if (walk->variable.die)
			value->location = tc_dwarf_locate(
				walk->scope->target->dwarf, walk->scope->site, &walk->variable,
				&offset, value->bit_size ? 1 : tc_type_describe(value->type).size);
		value->bit_offset -= 8 * (start - offset);
		value->own_loads = value->location.loads;
		walk->located = true;
	}
	settle(value);
}

void tc_value_follow(struct tc_value *value)
{
	const struct tc_type_info info = tc_type_describe(value->type);

	value->type = info.target;
	if (info.kind == TC_TYPE_ARRAY)
		return;
	if (value->bit_offset && tc_location_is_known(&value->location))
		value->location.base = TC_LOCATION_COMPUTED;
	if (value->location.in_memory)
		tc_location_load(&value->location);
	if (!value->followed)
		value->own_loads = value->location.loads;
	value->location.in_memory = value->followed = true;
}

static void follow(struct walk *walk)
{
	if (tc_type_describe(walk->value->type).kind == TC_TYPE_POINTER)
		locate(walk);
	tc_value_follow(walk->value);
}

/* Says what the expression is up to END, where it stops making sense. */
static int refuse_step(const struct walk *walk, const char *end, const char *problem,
		       struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf type = { 0 };

	tc_type_name(walk->value->type, &type);
	return tc_fail(err, EINVAL, "in %s: %.*s has the type %s, %s", walk->expression,
		       (int)(end - walk->expression), walk->expression, tc_buf_text(&type),
		       problem);
}

static int refuse_member(const struct walk *walk, const struct tc_members *members,
			 const char *name, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf type = { 0 }, names = { 0 };
	struct tc_suggestion suggestion = { .typed = name };

	tc_type_name(walk->value->type, &type);
	tc_error_set(err, EINVAL, "in %s: %s has no member %s", walk->expression,
		     tc_buf_text(&type), name);
	for (size_t i = 0; i < members->count; i++) {
		tc_suggestion_offer(&suggestion, members->items[i].name);
		if (names.size < LISTED_MEMBERS_SIZE)
			tc_buf_printf(&names, " %s", members->items[i].name);
	}
	if (suggestion.best)
		return tc_hint(err, "Did you mean %s?", suggestion.best);
	if (!members->count)
		return tc_hint(err, "The debug information only declares that type.");
	return tc_hint(err, "It has:%s%s", tc_buf_text(&names),
		       names.size < LISTED_MEMBERS_SIZE ? "" : " ...");
}

static int select_member(struct walk *walk, struct tc_members *members, struct tc_error *err)
{
	TC_AUTO_FREE char *name = take_name(walk);
	struct tc_value *value = walk->value;

	if (!name)
		return tc_fail_memory(err);
	if (tc_type_members(value->type, members, err))
		return -1;
	for (size_t i = 0; i < members->count; i++) {
		const struct tc_member *member = &members->items[i];

		if (strcmp(member->name, name) != 0)
			continue;
		value->type = member->type;
		value->bit_offset += member->bit_offset;
		value->bit_size = member->bit_size;
		value->last_name = member->name;
		value->is_member = true;
		return 0;
	}
	return refuse_member(walk, members, name, err);
}

static int step_to_member(struct walk *walk, struct tc_error *err)
{
	const struct tc_type_info info = tc_type_describe(walk->value->type);
	const bool arrow = *walk->at == '-';
	const bool indirect = info.kind == TC_TYPE_POINTER || info.kind == TC_TYPE_ARRAY;
	struct tc_members members = { 0 };
	int result;

	if ((indirect ? tc_type_describe(info.target) : info).kind != TC_TYPE_RECORD)
		return refuse_step(walk, walk->at, "which has no members", err);
	if (arrow != indirect)
		return refuse_step(walk, walk->at,
				   arrow ? "so write . for ->" : "so write -> for .", err);
	if (arrow)
		follow(walk);
	walk->at += arrow ? 2 : 1;
	result = select_member(walk, &members, err);
	free(members.items);
	return result;
}

static int step_to_element(struct walk *walk, struct tc_error *err)
{
	const struct tc_type_info info = tc_type_describe(walk->value->type);
	const uint64_t size = tc_type_describe(info.target).size;
	const size_t length = strcspn(walk->at + 1, "]");
	TC_AUTO_FREE char *digits = strndup(walk->at + 1, length);
	int64_t index;

	if (!digits || !walk->at[1 + length] || !tc_parse_signed(digits, 0, &index) ||
	    index != (int32_t)index)
		return tc_fail(err, EINVAL, "in %s: an index must be a number in brackets",
			       walk->expression);
	if (!size)
		return refuse_step(walk, walk->at, "which cannot be indexed", err);
	if (info.kind == TC_TYPE_ARRAY && info.size > size && (uint64_t)index >= info.size / size)
		tc_warn(walk->scope->log, "in %s: the array has only %u elements", walk->expression,
			(unsigned)(info.size / size));
	follow(walk);
	walk->value->bit_offset += 8 * (uint64_t)index * size;
	walk->at += length + 2;
	return 0;
}

static int find_variable(struct walk *walk, const char *name, struct tc_error *err)
{
	const struct tc_probe_scope *scope = walk->scope;
	int found = 0;

	if (strcmp(name, TC_RESULT_NAME) == 0) {
		walk->variable = (struct tc_variable){ "retval", scope->result,
						       .location = { TC_LOCATION_RESULT } };
		return scope->described ? 0 : tc_fail(err, ENOENT, "the result's type is unknown");
	}
	for (size_t i = 0; !found && i < scope->variables.count; i++) {
		walk->variable = scope->variables.items[i];
		found = strcmp(walk->variable.name, name) == 0;
	}
	if (!found && scope->target->dwarf)
		found = tc_dwarf_find_global(scope->target->dwarf, name, &walk->variable, err);
	if (found <= 0)
		return found ? -1 : tc_fail(err, ENOENT, "there is no variable %s", name);
	if (scope->returns && !walk->variable.global) {
		tc_error_set(err, EINVAL, "%s is gone by the time the function returns", name);
		return tc_hint(err, "A return probe can record " TC_RESULT_NAME " and globals.");
	}
	return 0;
}

int tc_value_evaluate(struct tc_probe_scope *scope, const char *expression, struct tc_value *value,
		      struct tc_error *err)
{
	struct walk walk = { scope, expression, expression, value };
	TC_AUTO_FREE char *name = take_name(&walk);

	if (!name)
		return tc_fail_memory(err);
	if (name[0] && find_variable(&walk, name, err))
		return -1;
	*value = (struct tc_value){ .type = walk.variable.type, .last_name = walk.variable.name };
	for (int result = 0; !result;) {
		if (tc_type_describe(value->type).is_reference)
			follow(&walk);
		if (name[0] && !*walk.at) {
			locate(&walk);
			return 0;
		}
		if (name[0] && *walk.at == '[') {
			result = step_to_element(&walk, err);
		} else if (name[0] && (*walk.at == '.' || tc_starts_with(walk.at, "->"))) {
			result = step_to_member(&walk, err);
		} else {
			tc_error_set(err, EINVAL, "in %s: cannot make sense of '%s'", expression,
				     walk.at);
			result = tc_hint(err,
					 "After a variable come only ->MEMBER, .MEMBER and [N].");
		}
	}
	return -1;
}
