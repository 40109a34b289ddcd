/* The functions, inlined copies and blocks of a unit, and the addresses that each covers. */
#include "debuginfo/dwarf/internal.h"
#include "debuginfo/names.h"

struct walk {
	struct tc_unit *unit;
	TC_ARRAY(Dwarf_Die) pending; /* functions, namespaces and classes */
};

static int add_ranges(struct tc_scope *scope, struct tc_error *err)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attribute;
	uint64_t entry;

	for (ptrdiff_t at = 0; (at = tc_dw.ranges(&scope->die, at, &base, &start, &end)) > 0;) {
		struct tc_scope_range *range;

		/* The linker leaves code that it discarded at 0 or 1. */
		if (start <= 1 || end < start)
			continue;
		if (!(range = TC_PUSH(&scope->unit->ranges)))
			return tc_fail_memory(err);
		*range = (struct tc_scope_range){ start, end, scope };
		if (!scope->entry)
			scope->entry = start;
	}
	if (scope->entry &&
	    tc_dw.formaddr(tc_dw.attr(&scope->die, DW_AT_entry_pc, &attribute), &entry) == 0)
		scope->entry = entry;
	return 0;
}

static struct tc_scope *add_scope(struct tc_unit *unit, Dwarf_Die *die,
				  const struct tc_scope *parent, struct tc_error *err)
{
	struct tc_scope **slot = TC_PUSH(&unit->scopes), *scope;

	if (!slot || !(scope = *slot = malloc(sizeof(*scope)))) {
		tc_fail_memory(err);
		return NULL;
	}
	*scope = (struct tc_scope){ unit, *die, tc_dw.tag(die), parent ? parent->depth + 1 : 0,
				    parent };
	scope->frame = parent && scope->tag == DW_TAG_lexical_block ? parent->frame : scope;
	return add_ranges(scope, err) ? NULL : scope;
}

static bool may_hold_code(Dwarf_Die *die, bool in_function)
{
	switch (tc_dw.tag(die)) {
	case DW_TAG_subprogram:
		return !tc_die_is_declaration(die);
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_lexical_block:
		return true;
	case DW_TAG_structure_type: /* that of a lambda, or a local one with methods */
		return in_function;
	default:
		return false;
	}
}

/* SCOPE is that of DIE, or NULL if DIE has no code. */
static int add_children(struct walk *walk, Dwarf_Die *die, const struct tc_scope *scope,
			struct tc_error *err)
{
	Dwarf_Die child, *pending;

	TC_EACH_CHILD(&child, die)
	{
		const int tag = tc_dw.tag(&child);
		const struct tc_scope *inner;

		if (scope && (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)) {
			if (scope->depth < TC_MAX_SCOPE_DEPTH &&
			    (!(inner = add_scope(walk->unit, &child, scope, err)) ||
			     add_children(walk, &child, inner, err)))
				return -1;
		} else if (may_hold_code(&child, die->addr != walk->unit->die.addr)) {
			if (!(pending = TC_PUSH(&walk->pending)))
				return tc_fail_memory(err);
			*pending = child;
		}
	}
	return 0;
}

static int add_pending(struct walk *walk, Dwarf_Die die, struct tc_error *err)
{
	const struct tc_scope *scope = NULL;
	size_t *first_range;

	if (tc_dw.tag(&die) == DW_TAG_subprogram &&
	    (tc_dw.hasattr(&die, DW_AT_low_pc) || tc_dw.hasattr(&die, DW_AT_ranges))) {
		if (!(first_range = TC_PUSH(&walk->unit->functions)))
			return tc_fail_memory(err);
		*first_range = walk->unit->ranges.count;
		if (!(scope = add_scope(walk->unit, &die, NULL, err)))
			return -1;
	}
	return add_children(walk, &die, scope && scope->entry ? scope : NULL, err);
}

struct tc_unit *tc_unit_load(struct tc_dwarf *dwarf, Dwarf_Die *die, struct tc_error *err)
{
	struct walk walk = { tc_map_obtain(&dwarf->units, (uintptr_t)die->addr,
					   sizeof(*walk.unit)) };
	int result;

	if (!walk.unit)
		tc_fail_memory(err);
	if (!walk.unit || walk.unit->dwarf)
		return walk.unit;
	walk.unit->dwarf = dwarf;
	walk.unit->die = *die;
	result = add_children(&walk, die, NULL, err);
	for (size_t i = 0; !result && i < walk.pending.count; i++)
		result = add_pending(&walk, walk.pending.items[i], err);
	free(walk.pending.items);
	return result ? NULL : walk.unit;
}

void tc_unit_free(void *context)
{
	struct tc_unit *unit = context;

	for (size_t i = 0; i < unit->scopes.count; i++)
		free(unit->scopes.items[i]);
	free(unit->scopes.items);
	free(unit->ranges.items);
	free(unit->functions.items);
	free(unit);
}

size_t tc_unit_ranges_at(const struct tc_unit *unit, uint64_t address,
			 const struct tc_scope_range **ranges)
{
	for (size_t f = 0; f < unit->functions.count; f++) {
		const size_t first = unit->functions.items[f];
		const size_t end = f + 1 < unit->functions.count ? unit->functions.items[f + 1]
								 : unit->ranges.count;

		for (size_t i = first; i < end && !unit->ranges.items[i].scope->parent; i++) {
			if (address < unit->ranges.items[i].start ||
			    address >= unit->ranges.items[i].end)
				continue;
			*ranges = &unit->ranges.items[first];
			return end - first;
		}
	}
	return 0;
}

const struct tc_scope *tc_scope_function(const struct tc_scope *scope)
{
	while (scope->parent)
		scope = scope->parent;
	return scope;
}

int tc_address_ranges_add(struct tc_address_ranges *ranges, uint64_t start, uint64_t end,
			  struct tc_error *err)
{
	struct tc_address_range *range = start < end ? TC_PUSH(ranges) : NULL;

	if (range)
		*range = (struct tc_address_range){ start, end };
	return range || start >= end ? 0 : tc_fail_memory(err);
}

int tc_scope_ranges(const struct tc_scope *scope, struct tc_address_ranges *ranges,
		    struct tc_error *err)
{
	for (size_t i = 0; i < scope->unit->ranges.count; i++) {
		const struct tc_scope_range *range = &scope->unit->ranges.items[i];

		if (range->scope == scope &&
		    tc_address_ranges_add(ranges, range->start, range->end, err))
			return -1;
	}
	return 0;
}

/* gcc cuts the body out of a function so as to inline the rest, and may then inline it back. */
static bool is_split_part(const struct tc_scope *scope, const struct tc_frame *frame)
{
	const struct tc_symtab_entry *symbol;
	Dwarf_Die die = scope->die, caller;

	if (!scope->parent) {
		if (!tc_dw.hasattr(&die, DW_AT_abstract_origin))
			return false;
		symbol = tc_symtab_at(&scope->unit->dwarf->code->symbols, scope->entry);
		return symbol && strstr(symbol->name, ".part.");
	}
	caller = scope->parent->frame->die;
	return tc_die_line(&die, DW_AT_call_line) == frame->line &&
	       tc_die_line(&die, DW_AT_call_column) == tc_die_line(&die, DW_AT_decl_column) &&
	       tc_die_origin(&caller).addr == tc_die_origin(&die).addr;
}

struct tc_frame tc_scope_frame(const struct tc_scope *scope)
{
	Dwarf_Die die = scope->die;
	const char *name = tc_dw.diename(&die);
	struct tc_frame frame = {
		.name = name ? name : "",
		.linkage_name = tc_die_linkage_name(&die),
		.file = tc_die_file(&die, DW_AT_decl_file),
		.line = tc_die_line(&die, DW_AT_decl_line),
		.build_folder = tc_die_text(&scope->unit->die, DW_AT_comp_dir),
		.entry = scope->entry,
		.inlined = scope->parent,
		.scope = scope,
	};

	frame.split = is_split_part(scope, &frame);
	return frame;
}

int tc_dwarf_site_at(struct tc_dwarf *dwarf, uint64_t address, bool innermost, struct tc_site *site,
		     struct tc_error *err)
{
	const struct tc_scope_range *ranges;
	const struct tc_scope *best;
	const struct tc_unit *unit;
	Dwarf_Die die;
	size_t count;

	*site = (struct tc_site){ .address = address };
	if (!tc_dwarf_unit_at(dwarf, address, &die))
		return 0;
	if (!(unit = tc_unit_load(dwarf, &die, err)))
		return -1;
	if (!(count = tc_unit_ranges_at(unit, address, &ranges)))
		return 0;
	best = ranges[0].scope;
	for (size_t i = 0; innermost && i < count; i++)
		if (address >= ranges[i].start && address < ranges[i].end &&
		    ranges[i].scope->depth > best->depth)
			best = ranges[i].scope;
	site->frame = tc_scope_frame(best->frame);
	tc_site_find_line(site);
	return 0;
}

struct function_search {
	struct tc_dwarf *dwarf;
	const char *name;
	size_t limit;
	struct tc_sites *entries;
};

static bool is_wanted(const struct function_search *search, Dwarf_Die die)
{
	const char *name = tc_dw.diename(&die);

	return (name && tc_name_matches(search->name, name)) ||
	       tc_name_matches(search->name, tc_die_linkage_name(&die));
}

static int collect_entries(Dwarf_Die *die, void *context, struct tc_error *err)
{
	const struct function_search *search = context;
	const bool was_loaded = tc_map_get(&search->dwarf->units, (uintptr_t)die->addr);
	const struct tc_unit *unit = tc_unit_load(search->dwarf, die, err);
	const size_t before = search->entries->count;

	if (!unit)
		return -1;
	for (size_t i = 0; i < unit->scopes.count && search->entries->count <= search->limit; i++) {
		const struct tc_scope *scope = unit->scopes.items[i];
		struct tc_site *site;

		if (scope->frame != scope || !scope->entry || !is_wanted(search, scope->die))
			continue;
		if (!(site = TC_PUSH(search->entries)))
			return tc_fail_memory(err);
		*site = (struct tc_site){ scope->entry, tc_scope_frame(scope) };
		site->file = site->frame.file;
		site->line = site->frame.line;
	}
	if (!was_loaded && search->entries->count == before)
		tc_unit_free(tc_map_remove(&search->dwarf->units, (uintptr_t)die->addr));
	return search->entries->count > search->limit;
}

int tc_dwarf_find_function(struct tc_dwarf *dwarf, const char *name, uint64_t near, size_t limit,
			   struct tc_sites *entries, struct tc_error *err)
{
	struct function_search search = { dwarf, name, limit, entries };
	Dwarf_Die unit;

	if (near)
		return tc_dwarf_unit_at(dwarf, near, &unit) &&
				       collect_entries(&unit, &search, err) < 0
			       ? -1
			       : 0;
	return tc_dwarf_search_name(dwarf, name, collect_entries, &search, err) < 0 ? -1 : 0;
}
