#include "probe_events/functions.h"

#include "base/text.h"
#include "debuginfo/names.h"

/* Enough copies to show which lines of a function have code. */
#define SAMPLE_COPIES 32

const char *tc_probe_function_name(const struct tc_probe_target *target, const struct tc_site *site)
{
	const struct tc_symtab_entry *symbol;

	if (site->frame.scope && site->frame.name[0])
		return site->frame.linkage_name;
	symbol = tc_symtab_at(target->symbols, site->address);
	return symbol ? symbol->name : "";
}

/* Padding before a function, or its rarely run end: a pattern does not mean these. */
static bool is_fragment(const char *name)
{
	return tc_starts_with(name, "__pfx_") || tc_starts_with(name, "__cfi_") ||
	       strstr(name, ".cold") || strstr(name, ".part.");
}

struct symbol_matches {
	struct tc_sites sites;
	bool all_global;
};

static int match_symbols(const struct tc_probe_target *target, const char *name,
			 struct symbol_matches *matches, struct tc_error *err)
{
	const bool pattern = tc_name_is_pattern(name);

	matches->all_global = true;
	for (size_t i = 0; i < target->symbols->entries.count; i++) {
		const struct tc_symtab_entry *symbol = &target->symbols->entries.items[i];

		if (!tc_probe_target_has(target, symbol) || !tc_name_matches(name, symbol->name) ||
		    (pattern && is_fragment(symbol->name)))
			continue;
		if (tc_sites_add(&matches->sites, &(struct tc_site){ symbol->address }, err))
			return -1;
		matches->all_global &= symbol->global;
		if (symbol->indirect && (matches->sites.count < 2 ||
					 matches->sites.items[0].address != symbol->address))
			tc_warn(target->options->log,
				"%s only picks an implementation when the program starts: see -F "
				"'*%s*' for those that do the work",
				symbol->name, name);
	}
	tc_sites_unify(&matches->sites);
	return 0;
}

static bool has_address(const struct tc_sites *sites, uint64_t address)
{
	for (size_t i = 0; i < sites->count; i++)
		if (sites->items[i].address == address && !sites->items[i].frame.inlined)
			return true;
	return false;
}

/* A global function that is defined in its unit's own file has no copies in other units. */
static int find_in_own_unit(struct tc_probe_target *target, const char *name,
			    const struct symbol_matches *matches, size_t limit,
			    struct tc_sites *entries, struct tc_error *err)
{
	if (matches->sites.count != 1 || !matches->all_global || tc_name_is_pattern(name))
		return 0;
	if (tc_dwarf_find_function(target->dwarf, name, matches->sites.items[0].address, limit,
				   entries, err))
		return -1;
	if (entries->count && !tc_dwarf_stays_in_unit(&entries->items[0].frame))
		entries->count = 0;
	return 0;
}

static int find_copies(struct tc_probe_target *target, const char *name, size_t limit,
		       struct tc_sites *entries, struct tc_error *err)
{
	TC_AUTO_SITES struct tc_sites symbols = { 0 };
	struct symbol_matches matches = { 0 };
	const int result = match_symbols(target, name, &matches, err);

	symbols = matches.sites;
	if (result)
		return -1;
	if (target->dwarf && (find_in_own_unit(target, name, &matches, limit, entries, err) ||
			      (!entries->count && tc_dwarf_find_function(target->dwarf, name, 0,
									 limit, entries, err))))
		return -1;
	/* Aliases, clones, and code that has no DWARF. */
	for (size_t i = 0; i < symbols.count && entries->count <= limit; i++) {
		struct tc_site site = symbols.items[i];

		if (has_address(entries, site.address))
			continue;
		if (target->dwarf &&
		    tc_dwarf_site_at(target->dwarf, site.address, false, &site, err))
			return -1;
		site.frame.split = false;
		if (tc_sites_add(entries, &site, err))
			return -1;
	}
	return 0;
}

/* Only DWARF knows where the rest of such a function went. */
static void warn_if_split(const struct tc_probe_target *target, const char *name)
{
	TC_AUTO_BUF struct tc_buf part = { 0 };

	tc_buf_printf(&part, "%s.part.0", name);
	if (!target->dwarf && tc_symtab_named(target->symbols, tc_buf_text(&part)))
		tc_warn(target->options->log,
			"some calls of %s are inlined, and without debug information they are "
			"missed; they may go on to %s",
			name, tc_buf_text(&part));
}

/* A kernel has too many names to weigh each, and a slip seldom changes both ends of one. */
static bool could_be_meant(const char *typed, size_t length, const char *name)
{
	const size_t other = strlen(name);

	return length > 1 && other > 1 && other + 2 >= length && other <= length + 2 &&
	       (memcmp(typed, name, 2) == 0 ||
		memcmp(typed + length - 2, name + other - 2, 2) == 0);
}

static int refuse_unknown(const struct tc_probe_target *target, const char *name,
			  struct tc_error *err)
{
	struct tc_suggestion suggestion = { .typed = name };
	const size_t length = strlen(name);

	tc_error_set(err, ENOENT, "%s has no function %s", tc_probe_target_name(target), name);
	for (size_t i = 0; i < target->symbols->entries.count; i++) {
		const struct tc_symtab_entry *symbol = &target->symbols->entries.items[i];
		const bool own = tc_probe_target_has(target, symbol);

		if (symbol->function && !own && strcmp(symbol->name, name) == 0)
			return symbol->module
				       ? tc_hint(err, "It is in a module: add -m %s.",
						 symbol->module)
				       : tc_hint(err, "It is in the kernel itself: leave out -m.");
		if (own && strncmp(symbol->name, name, length) == 0 &&
		    strchr(".@", symbol->name[length]) && !is_fragment(symbol->name))
			return tc_hint(err, "It exists only as %s.", symbol->name);
		if (own && could_be_meant(name, length, symbol->name))
			tc_suggestion_offer(&suggestion, symbol->name);
	}
	if (suggestion.best)
		return tc_hint(err, "Did you mean %s?", suggestion.best);
	if (target->dwarf)
		return tc_hint(err, "-F lists the functions. A macro cannot be probed.");
	tc_error_set(err, ENOENT,
		     "%s, unless it is inlined or its symbol was stripped: that needs "
		     "debug information",
		     err->message);
	return tc_probe_hint_debug_info(target, err);
}

static bool is_in_file(const struct tc_site *site, const void *file)
{
	return site->frame.scope && tc_paths_match(site->frame.file, file);
}

int tc_probe_find_function(struct tc_probe_target *target, const struct tc_probe_point *point,
			   bool all_copies, struct tc_sites *entries, struct tc_error *err)
{
	const bool some_dropped = point->file || point->returns || target->options->no_inlines;
	const size_t limit = all_copies ? tc_probe_target_limit(target) : SAMPLE_COPIES;
	TC_AUTO_BUF struct tc_buf versioned = { 0 };
	const char *file = point->file, *name = point->function;

	if (file) {
		tc_buf_printf(&versioned, "%s@%s", name, file);
		if (!strpbrk(file, "/") &&
		    find_copies(target, tc_buf_text(&versioned), limit, entries, err))
			return -1;
		if (entries->count)
			return 0;
		if (tc_probe_require_dwarf(target, "choosing a function by its file", err))
			return -1;
	}
	if (find_copies(target, name, some_dropped ? SIZE_MAX - 1 : limit, entries, err))
		return -1;
	if (!entries->count)
		return refuse_unknown(target, name, err);
	warn_if_split(target, name);
	if (file) {
		const char *other = entries->items[0].frame.file;

		tc_sites_filter(entries, is_in_file, file);
		if (!entries->count) {
			tc_error_set(err, ENOENT, "%s is not defined in %s", name, file);
			return other ? tc_hint(err, "There is one in %s.", other) : -1;
		}
	}
	if (all_copies && !some_dropped && entries->count > limit)
		return tc_probe_refuse_too_many(target, point, err);
	return 0;
}

int tc_probe_refuse_too_many(const struct tc_probe_target *target,
			     const struct tc_probe_point *point, struct tc_error *err)
{
	tc_error_set(err, E2BIG, "%s is at more than %zu places", point->text,
		     tc_probe_target_limit(target));
	return tc_hint(err, "Raise --max-probes, or choose a line of one caller.");
}
