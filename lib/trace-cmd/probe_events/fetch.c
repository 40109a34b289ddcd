#include "probe_events/fetch.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "debuginfo/names.h"
#include "debuginfo/registers.h"
#include "probe_events/place.h"
#include "probe_events/value.h"

int tc_probe_scope_load(struct tc_probe_scope *scope, struct tc_error *err)
{
	const struct tc_site *site = scope->site;
	const struct tc_symtab_entry *symbol;
	int found;

	if (site->frame.scope) {
		scope->described = true;
		scope->result = tc_dwarf_result_type(&site->frame);
		return tc_dwarf_variables(site, true, &scope->variables, err);
	}
	/* BTF tells where parameters are only at the entry, and a clone may have others. */
	symbol = tc_symtab_at(scope->target->symbols, site->address);
	if (!symbol || symbol->address != site->address || strchr(symbol->name, '.'))
		return 0;
	found = tc_probe_target_prototype(scope->target, symbol->name, &scope->variables,
					  &scope->result, err);
	if (found > 0 && tc_symtab_is_ambiguous(scope->target->symbols, symbol) &&
	    !symbol->global) {
		tc_error_set(err, ENOTUNIQ,
			     "several functions are called %s, and BTF cannot tell "
			     "their parameters apart",
			     symbol->name);
		return tc_probe_hint_debug_info(scope->target, err);
	}
	scope->described = found > 0;
	return found < 0 ? -1 : 0;
}

void tc_probe_scope_free(struct tc_probe_scope *scope)
{
	tc_variables_free(&scope->variables);
}

bool tc_fetch_needs_types(const char *expression)
{
	if (tc_starts_with(expression, TC_RESULT_NAME))
		return expression[strlen(TC_RESULT_NAME)];
	return !strchr("$%@+-\\", expression[0]);
}

static bool is_string_type(const char *type)
{
	return tc_starts_with(type, "string") || tc_starts_with(type, "ustring");
}

static bool is_sign_only(const char *type)
{
	return type && type[0] && strchr("sux", type[0]) && !type[1];
}

static int check_type(const char *type, struct tc_error *err)
{
	if (strlen(type) < sizeof((struct tc_fetch){ 0 }.type) &&
	    tc_has_form(type, "[sux]|b[0-9]+@[0-9]+/(8|16|32|64)|%p[dD]|"
			      "([sux](8|16|32|64)|char|u?string|symbol|symstr)(\\[[0-9]+])?"))
		return 0;
	tc_error_set(err, EINVAL, "'%s' is not a type", type);
	return tc_hint(err, "Use s, u or x, perhaps with 8, 16, 32 or 64; string, ustring, char, "
			    "symbol or symstr; TYPE[N]; or bWIDTH@OFFSET/SIZE.");
}

static int unavailable(const struct tc_probe_argument *argument, const struct tc_value *value,
		       struct tc_error *err)
{
	return tc_fail(err, TC_PROBE_UNAVAILABLE,
		       value->location.base == TC_LOCATION_GONE
			       ? "%s is optimised out"
			       : "%s is not kept where a probe can read it",
		       argument->expression);
}

static bool is_global_out_of_reach(const struct tc_probe_scope *scope,
				   const struct tc_location *location)
{
	const struct tc_probe_target *target = scope->target;

	return target->program && location->base == TC_LOCATION_IMAGE &&
	       !target->code->has_fixed_addresses &&
	       (scope->returns || !tc_program_counter(target->machine));
}

/* Appends what the loads start from. True if that makes the first of them too. */
static bool add_base(const struct tc_probe_scope *scope, struct tc_location *location,
		     struct tc_buf *out)
{
	const uint64_t constant = location->loads ? location->offsets[0] : location->addend;

	if (location->base == TC_LOCATION_IMAGE) {
		if (!location->loads ||
		    !tc_probe_data_place(scope->target, scope->site->address, scope->returns,
					 location->offsets[0], out))
			location->base = TC_LOCATION_COMPUTED;
		return true;
	}
	if (location->base == TC_LOCATION_ZERO) {
		tc_buf_printf(out, "\\%" PRId64, (int64_t)constant);
		location->offsets[0] = location->addend = 0;
	} else if (location->base == TC_LOCATION_ARGUMENT) {
		tc_buf_printf(out, "$arg%u", location->number);
	} else if (location->base == TC_LOCATION_RESULT) {
		tc_buf_add_text(out, TC_RESULT_NAME);
	} else if (!tc_register_name(scope->target->machine, location->number, out)) {
		location->base = TC_LOCATION_COMPUTED;
	}
	return false;
}

/* The kernel can add only on the way to a load. */
static bool add_source(const struct tc_probe_scope *scope, struct tc_value *value, bool user,
		       struct tc_buf *out)
{
	struct tc_location *location = &value->location;
	TC_AUTO_BUF struct tc_buf base = { 0 };
	size_t first;

	if (location->in_memory)
		tc_location_load(location);
	if (!tc_location_is_known(location) ||
	    (location->addend && (location->loads || location->base != TC_LOCATION_ZERO)))
		return false;
	first = add_base(scope, location, &base);
	for (size_t i = location->loads; i-- > first;) {
		const uint64_t offset = location->offsets[i];
		const bool negative = (int64_t)offset < 0;

		tc_buf_printf(out, "%c%s%" PRIu64 "(", negative ? '-' : '+',
			      user && value->followed && i >= value->own_loads ? "u" : "",
			      negative ? -offset : offset);
	}
	tc_buf_add_text(out, tc_buf_text(&base));
	tc_buf_fill(out, ')', location->loads - TC_MIN(first, location->loads));
	return tc_location_is_known(location);
}

/* The kernel reads a container of 8 to 64 bits, and counts from its least significant one. */
static bool choose_bit_field(const struct tc_probe_target *target, struct tc_value *value,
			     uint64_t type_bits, bool is_signed, struct tc_fetch *fetch)
{
	const uint64_t width = value->bit_size ? value->bit_size : type_bits;
	uint64_t container = type_bits, start = value->bit_offset / container * container;

	if (!value->location.in_memory) {
		start = 0;
		container = 8 * (uint64_t)target->address_size;
	} else if (value->bit_offset + width > start + container) {
		start = value->bit_offset / 8 * 8; /* a packed field across its container's end */
		while (container < 64 && value->bit_offset + width > start + container)
			container *= 2;
	}
	if (value->bit_offset + width > start + container ||
	    (target->big_endian && !value->location.in_memory))
		return false;
	value->location.addend += (uint64_t)((int64_t)start / 8);
	start = value->bit_offset - start;
	if (target->big_endian)
		start = container - start - width;
	snprintf(fetch->type, sizeof(fetch->type), "b%" PRIu64 "@%" PRIu64 "/%" PRIu64, width,
		 start, container);
	snprintf(fetch->sign_type, sizeof(fetch->sign_type), "b1@%" PRIu64 "/%" PRIu64,
		 start + width - 1, container);
	fetch->signed_width = is_signed ? (unsigned)width : 0;
	return true;
}

static int choose_pointed_type(const struct tc_probe_argument *argument, struct tc_value *value,
			       struct tc_error *err)
{
	const struct tc_type_info info = tc_type_describe(value->type);
	const bool indirect = info.kind == TC_TYPE_POINTER || info.kind == TC_TYPE_ARRAY;
	TC_AUTO_BUF struct tc_buf name = { 0 };

	if (strchr(argument->type, '[') || (indirect && tc_type_describe(info.target).size <= 1)) {
		if (indirect)
			tc_value_follow(value);
		return value->location.in_memory ? 0 : unavailable(argument, value, err);
	}
	tc_type_name(value->type, &name);
	tc_error_set(err, EINVAL, "%s has the type %s, which is no string", argument->expression,
		     tc_buf_text(&name));
	return tc_hint(err, "A string is an array of char, or a pointer to one.");
}

static int choose_type(const struct tc_probe_scope *scope, const struct tc_probe_argument *argument,
		       struct tc_value *value, struct tc_fetch *fetch, struct tc_error *err)
{
	const struct tc_type_info info = tc_type_describe(value->type);
	const uint64_t bits = info.size >= 8 ? 64 : info.size >= 4 ? 32 : 8 * TC_MIN(info.size, 2);
	const char *type = argument->type;

	if (type && (is_string_type(type) || strchr(type, '[')))
		return choose_pointed_type(argument, value, err);
	if (value->bit_size || value->bit_offset) {
		const bool is_signed = type ? type[0] == 's' : info.is_signed;

		return bits && choose_bit_field(scope->target, value, bits, is_signed, fetch)
			       ? 0
			       : unavailable(argument, value, err);
	}
	if (type ? !is_sign_only(type) : info.kind == TC_TYPE_ARRAY || !bits)
		return 0;
	if (info.size > 8)
		tc_warn(scope->log, "%s has %" PRIu64 " bytes, of which the first 8 are recorded",
			argument->expression, info.size);
	snprintf(fetch->type, sizeof(fetch->type), "%c%" PRIu64,
		 type		  ? type[0]
		 : info.is_signed ? 's'
				  : 'x',
		 bits ? bits : 64);
	return 0;
}

static void choose_name(const struct tc_probe_argument *argument, const struct tc_value *value,
			struct tc_fetch *fetch)
{
	const bool typed =
		argument->type && !value->is_member && !strchr(argument->expression, '[');

	snprintf(fetch->name, sizeof(fetch->name), "%s%s%s", value->last_name, typed ? "_" : "",
		 typed ? argument->type : "");
}

/* Anywhere but at an entry the registers hold other things, and the kernel is left to refuse $argN.
 */
static char *translate(const struct tc_probe_scope *scope, struct tc_buf *source)
{
	const struct tc_probe_target *target = scope->target;
	const struct tc_symtab_entry *symbol;
	TC_AUTO_BUF struct tc_buf out = { 0 };

	if (target->program || scope->returns || !strstr(tc_buf_text(source), "$arg"))
		return tc_buf_take(source);
	symbol = tc_symtab_at(target->symbols, scope->site->address);
	if (!symbol || symbol->address != scope->site->address)
		return tc_buf_take(source);
	tc_translate_arguments(target->machine, target->address_size, tc_buf_text(source), &out);
	return tc_buf_take(&out);
}

int tc_fetch_make(struct tc_probe_scope *scope, const struct tc_probe_argument *argument,
		  struct tc_fetch *fetch, struct tc_error *err)
{
	const bool plain_result = strcmp(argument->expression, TC_RESULT_NAME) == 0;
	TC_AUTO_BUF struct tc_buf source = { 0 };
	struct tc_value value;

	*fetch = (struct tc_fetch){ 0 };
	if (argument->type && check_type(argument->type, err))
		return -1;
	if (tc_starts_with(argument->expression, TC_RESULT_NAME) && !scope->returns)
		return tc_fail(err, EINVAL, TC_RESULT_NAME " needs a return probe: add %%return");
	snprintf(fetch->type, sizeof(fetch->type), "%s", argument->type ? argument->type : "");
	if (tc_fetch_needs_types(argument->expression) ||
	    (plain_result && scope->described && is_sign_only(argument->type))) {
		if (tc_value_evaluate(scope, argument->expression, &value, err) ||
		    choose_type(scope, argument, &value, fetch, err))
			return -1;
		if (is_global_out_of_reach(scope, &value.location))
			return tc_probe_refuse_global(argument->expression, scope->returns, err);
		if (!add_source(scope, &value, argument->user && !scope->target->program, &source))
			return unavailable(argument, &value, err);
		choose_name(argument, &value, fetch);
	} else {
		/* Not every kernel follows a pointer for a string unless it is told to. */
		const bool pointer = argument->type && is_string_type(argument->type) &&
				     (plain_result || argument->expression[0] == '%' ||
				      tc_starts_with(argument->expression, "$arg"));

		tc_buf_printf(&source, pointer ? "+0(%s)" : "%s", argument->expression);
		if (is_sign_only(argument->type))
			snprintf(fetch->type, sizeof(fetch->type), "%s%d", argument->type,
				 8 * scope->target->address_size);
	}
	if (argument->name)
		snprintf(fetch->name, sizeof(fetch->name), "%s", argument->name);
	return (fetch->source = translate(scope, &source)) ? 0 : tc_fail_memory(err);
}

bool tc_fetch_is_possible(struct tc_probe_scope *scope, const char *expression)
{
	const struct tc_probe_argument argument = { expression, .expression = expression };
	struct tc_probe_scope quiet = *scope;
	struct tc_fetch fetch;
	struct tc_error ignored;

	quiet.log = NULL;
	if (tc_fetch_make(&quiet, &argument, &fetch, &ignored))
		return false;
	free(fetch.source);
	return true;
}
