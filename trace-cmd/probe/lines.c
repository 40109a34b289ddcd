/* probe -L */
#include <limits.h>

#include "debuginfo/names.h"
#include "probe/show.h"
#include "probe_events/functions.h"
#include "probe_events/points.h"
#include "probe_events/source.h"

/* A header's lines are in many units, and this many sites tell well enough which have code. */
#define ENOUGH_SITES 20000

struct listing {
	struct tc_sites sites; /* by line */
	struct tc_site origin; /* gives the file, and a function's first line */
	const char *function;  /* or NULL */
	int first, last;
};

static bool is_closing_brace(const char *line, size_t indent)
{
	const size_t own = strspn(line, " \t");

	return line[own] == '}' && own <= indent;
}

/* DWARF does not say where a function ends: at the next brace that is no deeper than its start. */
static int function_end(const struct listing *listing, const struct tc_source_text *source)
{
	const size_t start = (size_t)listing->origin.frame.line;
	size_t line = start;
	const char *text;

	if (listing->sites.count)
		line = TC_MAX(line, (size_t)listing->sites.items[listing->sites.count - 1].line);
	if (!start || line > source->lines.count)
		return (int)line;
	text = source->lines.items[start - 1];
	if (line == start && strchr(text, '}'))
		return (int)line;
	for (size_t end = line; end <= source->lines.count; end++)
		if (is_closing_brace(source->lines.items[end - 1], strspn(text, " \t")))
			return (int)end;
	return (int)line;
}

static int print_listing(const struct tc_probe_target *target, const struct listing *listing,
			 struct tc_error *err)
{
	TC_AUTO_SOURCE_TEXT struct tc_source_text source = { 0 };
	const int base = listing->function ? listing->origin.frame.line : 0;
	const struct tc_site *site = listing->sites.items, *end = site + listing->sites.count;
	int last = listing->last;

	if (tc_source_text_read(&source, target, &listing->origin, err))
		return -1;
	if (listing->function && last == INT_MAX)
		last = function_end(listing, &source);
	if ((size_t)listing->first > source.lines.count)
		return tc_fail(err, ERANGE, "%s has only %zu lines", source.path,
			       source.lines.count);
	if (listing->first > last)
		return tc_fail(err, ERANGE, "%s ends at its line %d", listing->function,
			       last - base);
	probing_print(stdout, "<%s%s%s:%d>", listing->function ? listing->function : "",
		      listing->function ? "@" : "", source.path, listing->first - base);
	for (int line = TC_MAX(listing->first, 1);
	     line <= last && (size_t)line <= source.lines.count; line++) {
		bool numbered = line == base;

		for (; site < end && site->line <= line; site++)
			numbered |= site->line == line && !site->shared_with;
		if (numbered)
			probing_print(stdout, "%7d  %s", line - base, source.lines.items[line - 1]);
		else
			probing_print(stdout, "%7s  %s", "", source.lines.items[line - 1]);
	}
	return 0;
}

static int list_function(struct tc_probe_target *target, const struct tc_probe_spec *spec,
			 const struct tc_sites *entries, const struct tc_site *entry,
			 struct tc_error *err)
{
	const int base = entry->frame.line;
	struct listing listing = {
		.origin = *entry,
		.function = tc_name_is_pattern(spec->point.function) ? entry->frame.name
								     : spec->point.function,
		.first = base + spec->point.line,
		.last = spec->last_line == INT_MAX ? INT_MAX : base + spec->last_line,
	};
	int result = tc_probe_function_lines(entries, entry, base, INT_MAX, &listing.sites, err);

	if (!result)
		result = print_listing(target, &listing, err);
	tc_sites_free(&listing.sites);
	return result;
}

static int list_functions(struct tc_probe_target *target, const struct tc_probe_spec *spec,
			  struct tc_error *err)
{
	TC_AUTO_SITES struct tc_sites entries = { 0 };

	if (tc_probe_find_function(target, &spec->point, false, &entries, err))
		return -1;
	if (!entries.items[0].frame.scope)
		return tc_fail(err, ENOENT, "the debug information has no lines for %s",
			       spec->point.function);
	for (size_t i = 0; i < entries.count; i++)
		if (tc_probe_is_first_copy(&entries, i) &&
		    list_function(target, spec, &entries, &entries.items[i], err))
			return -1;
	return 0;
}

static int find_file(struct tc_probe_target *target, const char *file, struct listing *listing,
		     struct tc_error *err)
{
	struct tc_sites *sites = &listing->sites;

	/* A range without code still needs one site, to tell where the file is. */
	if (tc_dwarf_file_lines(target->dwarf, file, listing->first, listing->last, ENOUGH_SITES,
				sites, err) ||
	    (!sites->count && tc_dwarf_file_lines(target->dwarf, file, 1, INT_MAX, 0, sites, err)))
		return -1;
	if (!sites->count)
		return tc_fail(err, ENOENT, "%s has no code from a file %s",
			       tc_probe_target_name(target), file);
	listing->origin = sites->items[0];
	return tc_probe_check_one_file(sites, file, err);
}

static int list_file(struct tc_probe_target *target, const struct tc_probe_spec *spec,
		     struct tc_error *err)
{
	struct listing listing = { .first = TC_MAX(spec->point.line, 1), .last = spec->last_line };
	int result = find_file(target, spec->point.file, &listing, err);

	if (!result)
		result = print_listing(target, &listing, err);
	tc_sites_free(&listing.sites);
	return result;
}

int probing_show_lines(struct tc_probe_targets *targets, const char *range, struct tc_error *err)
{
	TC_AUTO_SPEC struct tc_probe_spec spec = { 0 };
	struct tc_probe_target *target;

	if (tc_probe_range_parse(&spec, range, err) ||
	    !(target = tc_probe_target_get(targets, &spec.subject, err)) ||
	    tc_probe_require_dwarf(target, "showing source lines", err))
		return -1;
	return spec.point.function ? list_functions(target, &spec, err)
				   : list_file(target, &spec, err);
}
