/* Which variables are in scope at a site. */
#include "debuginfo/dwarf/internal.h"

struct listing {
	struct tc_dwarf *dwarf;
	const struct tc_site *site;
	struct tc_variables *variables;
};

enum precedence {
	HIDES,	/* an inner block's variable takes the name */
	YIELDS, /* it only fills a gap */
};

static struct tc_variable describe_variable(struct tc_dwarf *dwarf, Dwarf_Die *die, bool global)
{
	return (struct tc_variable){
		.name = tc_dw.diename(die),
		.type = tc_die_type(dwarf, die),
		.parameter = tc_dw.tag(die) == DW_TAG_formal_parameter,
		.global = global,
		.die = die->addr,
	};
}

static int add_variable(const struct listing *listing, const struct tc_variable *variable,
			enum precedence precedence, struct tc_error *err)
{
	struct tc_variables *variables = listing->variables;
	struct tc_variable *slot;

	for (size_t i = 0; i < variables->count; i++) {
		slot = &variables->items[i];
		if (strcmp(slot->name, variable->name) != 0)
			continue;
		if (precedence == HIDES && slot->global == variable->global)
			*slot = *variable;
		return 0;
	}
	if (!(slot = TC_PUSH(variables)))
		return tc_fail_memory(err);
	*slot = *variable;
	return 0;
}

static int add_own(const struct listing *listing, Dwarf_Die *scope, enum precedence precedence,
		   struct tc_error *err)
{
	const bool global = scope->addr == listing->site->frame.scope->unit->die.addr ||
			    tc_dw.tag(scope) == DW_TAG_namespace;
	Dwarf_Die child;

	TC_EACH_CHILD(&child, scope)
	{
		const int tag = tc_dw.tag(&child);
		struct tc_variable variable;

		if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter)
			continue;
		variable = describe_variable(listing->dwarf, &child, global);
		if (variable.name &&
		    add_variable(listing, &variable,
				 tc_die_is_declaration(&child) ? YIELDS : precedence, err))
			return -1;
	}
	return 0;
}

static bool has_code(Dwarf_Die *block)
{
	return tc_dw.hasattr(block, DW_AT_low_pc) || tc_dw.hasattr(block, DW_AT_ranges);
}

/* What a copy lacks, static variables and those that were optimised out, its origin has. */
static int add_scope(const struct listing *listing, Dwarf_Die *scope, int depth,
		     struct tc_error *err)
{
	Dwarf_Die origin = tc_die_origin(scope), child;

	if ((origin.addr != scope->addr && add_own(listing, &origin, HIDES, err)) ||
	    add_own(listing, scope, HIDES, err))
		return -1;
	TC_EACH_CHILD(&child, scope)
	{
		if (tc_dw.tag(&child) == DW_TAG_lexical_block && depth < TC_MAX_SCOPE_DEPTH &&
		    has_code(&child) && tc_dw.haspc(&child, listing->site->address) > 0 &&
		    add_scope(listing, &child, depth + 1, err))
			return -1;
	}
	return 0;
}

static int add_globals(const struct listing *listing, Dwarf_Die *scope, int depth,
		       struct tc_error *err)
{
	Dwarf_Die child;

	if (add_own(listing, scope, HIDES, err))
		return -1;
	TC_EACH_CHILD(&child, scope)
	{
		if (tc_dw.tag(&child) == DW_TAG_namespace && depth < TC_MAX_SCOPE_DEPTH &&
		    add_globals(listing, &child, depth + 1, err))
			return -1;
	}
	return 0;
}

int tc_dwarf_variables(const struct tc_site *site, bool globals, struct tc_variables *variables,
		       struct tc_error *err)
{
	struct tc_unit *unit = site->frame.scope->unit;
	const struct listing listing = { unit->dwarf, site, variables };
	Dwarf_Die frame = site->frame.scope->die;

	if (add_scope(&listing, &frame, 0, err))
		return -1;
	return globals ? add_globals(&listing, &unit->die, 0, err) : 0;
}

int tc_dwarf_find_global(struct tc_dwarf *dwarf, const char *name, struct tc_variable *variable,
			 struct tc_error *err)
{
	Dwarf_Die die;
	int found;

	if (!tc_symtab_named(&dwarf->code->symbols, name) ||
	    tc_strings_contain(&dwarf->absent_globals, name))
		return 0;
	found = tc_dwarf_find_definition(dwarf, DW_TAG_variable, name, &die, err);
	if (found > 0)
		*variable = describe_variable(dwarf, &die, true);
	return found ? found : tc_strings_add(&dwarf->absent_globals, name, err);
}
