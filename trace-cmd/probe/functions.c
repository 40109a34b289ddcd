/* probe -F */
#include "probe_events/functions.h"

#include "debuginfo/names.h"
#include "probe/show.h"
#include "probe_events/filter.h"
#include "probe_events/place.h"

#define DEFAULT_FILTER "!_*"

/* Whether NAME, typed as a probe, would mean SYMBOL and nothing else. */
static bool reads_back(const char *name, const char *symbol)
{
	TC_AUTO_SPEC struct tc_probe_spec spec = { 0 };
	TC_AUTO_BUF struct tc_buf typed = { 0 };
	const struct tc_probe_point *point = &spec.point;
	struct tc_error ignored;

	if (tc_probe_spec_parse(&spec, name, &ignored) || !point->function || spec.event ||
	    strcmp(point->text, name) != 0)
		return false;
	tc_buf_printf(&typed, "%s%s%s", point->function, point->file ? "@" : "",
		      point->file ? point->file : "");
	return tc_name_matches(tc_buf_text(&typed), symbol);
}

static int add_function(const struct tc_symtab_entry *symbol, const struct probing_view *view,
			struct tc_strings *names, struct tc_error *err)
{
	const char *filter = view->filter ? view->filter : DEFAULT_FILTER;
	TC_AUTO_BUF struct tc_buf demangled = { 0 };
	const char *name = symbol->name, *plain = name;

	if (tc_name_demangle(symbol->name, &demangled)) {
		plain = tc_buf_text(&demangled);
		if (!view->mangled && reads_back(plain, symbol->name))
			name = plain;
	}
	/* A filter cannot hold parentheses, so a C++ name is also tried without its parameters. */
	if (!tc_name_filter_matches(filter, NULL, view->filter ? name : plain)) {
		TC_AUTO_FREE char *bare = strndup(plain, tc_name_length(plain, "("));

		if (!bare || plain == symbol->name || strchr(filter, '!') ||
		    !tc_name_filter_matches(filter, NULL, bare))
			return 0;
	}
	return tc_strings_add(names, name, err);
}

int probing_show_functions(struct tc_probe_targets *targets, const struct probing_view *view,
			   struct tc_error *err)
{
	const struct tc_probe_target *target =
		tc_probe_target_get(targets, &targets->options.subject, err);
	TC_AUTO(tc_strings_free) struct tc_strings names = { 0 };
	struct tc_probe_obstacles obstacles;

	if (!target)
		return -1;
	obstacles = tc_probe_find_obstacles(target);
	for (size_t i = 0; i < target->symbols->entries.count; i++) {
		const struct tc_symtab_entry *symbol = &target->symbols->entries.items[i];

		if (tc_probe_target_has(target, symbol) &&
		    !tc_probe_obstacle(&obstacles, symbol->address) &&
		    add_function(symbol, view, &names, err))
			return -1;
	}
	if (!names.count) {
		tc_error_set(err, ENOENT, "%s has no function that matches '%s'",
			     tc_probe_target_name(target),
			     view->filter ? view->filter : DEFAULT_FILTER);
		return target->dwarf ? -1 : tc_probe_hint_debug_info(target, err);
	}
	tc_strings_sort(&names);
	for (size_t i = 0; i < names.count; i++)
		if (!i || strcmp(names.items[i], names.items[i - 1]) != 0)
			probing_print(stdout, "%s", names.items[i]);
	return 0;
}
