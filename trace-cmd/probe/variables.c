/* probe -V */
#include <inttypes.h>

#include "debuginfo/names.h"
#include "probe/show.h"
#include "probe_events/fetch.h"
#include "probe_events/filter.h"
#include "probe_events/points.h"

#define DEFAULT_FILTER "!__k???tab_* & !__crc_*"

static void add_symbol_name(const struct tc_symtab_entry *symbol, struct tc_buf *out)
{
	if (symbol && !tc_name_demangle(symbol->name, out))
		tc_buf_add_text(out, symbol->name);
}

/* Each as NAME+[START-END,...], under the symbol that holds it. */
static int add_ranges(const struct tc_probe_scope *scope, const struct tc_variable *variable,
		      struct tc_buf *out, struct tc_error *err)
{
	const struct tc_symtab_entry *current = NULL;
	struct tc_address_ranges ranges = { 0 };
	const int result =
		variable->die ? tc_dwarf_variable_ranges(scope->site, variable, &ranges, err) : 0;

	for (size_t i = 0; i < ranges.count; i++) {
		const struct tc_address_range *range = &ranges.items[i];
		const struct tc_symtab_entry *symbol =
			tc_symtab_at(scope->target->symbols, range->start);

		if (!symbol)
			continue;
		if (symbol != current) {
			tc_buf_add_text(out, current ? "]> @<" : "\t@<");
			add_symbol_name(symbol, out);
		}
		tc_buf_printf(out, "%s%" PRIu64 "-%" PRIu64, symbol == current ? "," : "+[",
			      range->start - symbol->address, range->end - symbol->address);
		current = symbol;
	}
	tc_buf_add_text(out, current ? "]>" : "");
	free(ranges.items);
	return result;
}

static int describe_variable(struct tc_probe_scope *scope, const struct tc_variable *variable,
			     const struct probing_view *view, struct tc_strings *rows,
			     struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf row = { 0 };
	bool available;

	if ((variable->global && !view->externs) ||
	    !tc_name_filter_matches(view->filter ? view->filter : DEFAULT_FILTER, NULL,
				    variable->name))
		return 0;
	available = tc_fetch_is_possible(scope, variable->name);
	if (!available && !view->ranges)
		return 0;
	if (view->ranges)
		tc_buf_add_text(&row, variable->global ? "[EXT]\t"
				      : available      ? "[VAL]\t"
						       : "[INV]\t");
	tc_type_name(variable->type, &row);
	tc_buf_printf(&row, "\t%s", variable->name);
	if (view->ranges && !variable->global && add_ranges(scope, variable, &row, err))
		return -1;
	return tc_strings_add(rows, tc_buf_text(&row), err);
}

static int describe_site(struct tc_probe_scope *scope, const struct probing_view *view,
			 struct tc_strings *rows, struct tc_error *err)
{
	if (tc_probe_scope_load(scope, err))
		return -1;
	if (!scope->described) {
		tc_error_set(err, ENOENT, "%s has no debug information for that place",
			     tc_probe_target_name(scope->target));
		return tc_probe_hint_debug_info(scope->target, err);
	}
	for (size_t i = 0; i < scope->variables.count; i++)
		if (describe_variable(scope, &scope->variables.items[i], view, rows, err))
			return -1;
	if (scope->returns && scope->result.reader) {
		TC_AUTO_BUF struct tc_buf row = { 0 };

		tc_type_name(scope->result, &row);
		tc_buf_add_text(&row, "\t$retval");
		return tc_strings_add(rows, tc_buf_text(&row), err);
	}
	return 0;
}

/* TITLE is NULL for all but the first. */
static int show_site(struct tc_probe_scope *scope, const char *title,
		     const struct probing_view *view, struct tc_error *err)
{
	const struct tc_symtab_entry *symbol =
		tc_symtab_at(scope->target->symbols, scope->site->address);
	TC_AUTO(tc_strings_free) struct tc_strings rows = { 0 };
	TC_AUTO_BUF struct tc_buf name = { 0 };

	if (describe_site(scope, view, &rows, err))
		return -1;
	if (title)
		probing_print(stdout, "Available variables at %s", title);
	add_symbol_name(symbol, &name);
	probing_print(stdout, "\t@<%s+%" PRIu64 ">", tc_buf_text(&name),
		      scope->site->address - (symbol ? symbol->address : 0));
	tc_strings_sort(&rows);
	for (size_t i = 0; i < rows.count; i++)
		probing_print(stdout, "\t\t%s", rows.items[i]);
	if (!rows.count)
		puts("\t\t(No matched variables)");
	return 0;
}

int probing_show_variables(struct tc_probe_targets *targets, const char *point,
			   const struct probing_view *view, struct tc_error *err)
{
	TC_AUTO_SPEC struct tc_probe_spec spec = { 0 };
	TC_AUTO_SITES struct tc_sites sites = { 0 };
	struct tc_probe_target *target;

	if (tc_probe_spec_parse(&spec, point, err))
		return -1;
	if (spec.arguments.count || spec.point.marker)
		return tc_fail(err, EINVAL,
			       "-V takes a function or a line, with no arguments: not '%s'", point);
	if (!(target = tc_probe_target_get(targets, &spec.subject, err)) ||
	    tc_probe_find_sites(target, &spec.point, &sites, err))
		return -1;
	for (size_t i = 0; i < sites.count; i++) {
		struct tc_site *site = &sites.items[i];
		TC_AUTO_SCOPE struct tc_probe_scope scope = { target, site, NULL,
							      spec.point.returns };

		if (site->frame.scope && !spec.point.returns)
			tc_dwarf_skip_prologue(site);
		if (show_site(&scope, i ? NULL : spec.point.text, view, err))
			return -1;
	}
	return 0;
}
