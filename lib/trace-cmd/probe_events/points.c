#include "probe_events/points.h"

#include <inttypes.h>
#include <limits.h>

#include "debuginfo/flow.h"
#include "debuginfo/names.h"
#include "probe_events/functions.h"
#include "probe_events/source.h"

#define LINES_EACH_SIDE 3
#define NEARBY_LINES 200

static bool is_copy_of(const struct tc_site *site, const void *other)
{
	const struct tc_frame *a = &site->frame, *b = &((const struct tc_site *)other)->frame;

	return a->scope && b->scope && a->line == b->line && strcmp(a->name, b->name) == 0 &&
	       tc_paths_match(a->file, b->file);
}

bool tc_probe_is_first_copy(const struct tc_sites *entries, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (is_copy_of(&entries->items[i], &entries->items[index]))
			return false;
	return entries->items[index].frame.scope;
}

int tc_probe_function_lines(const struct tc_sites *entries, const struct tc_site *entry, int first,
			    int last, struct tc_sites *sites, struct tc_error *err)
{
	TC_AUTO_SITES struct tc_sites copies = { 0 };

	for (size_t i = 0; i < entries->count; i++)
		if (is_copy_of(&entries->items[i], entry) &&
		    tc_sites_add(&copies, &entries->items[i], err))
			return -1;
	return tc_dwarf_function_lines(&copies, first, last, sites, err);
}

/* The line of SITES next to LINE in DIRECTION, or 0. */
static int neighbour(const struct tc_sites *sites, int line, int direction)
{
	int best = 0;

	for (size_t i = 0; i < sites->count; i++) {
		const int each = sites->items[i].line;

		if ((each - line) * direction > 0 && (!best || (best - each) * direction > 0))
			best = each;
	}
	return best;
}

void tc_probe_add_nearest_lines(const struct tc_sites *sites, int line, int base,
				struct tc_buf *out)
{
	int next = line, after = 0;

	for (int i = 0; i < LINES_EACH_SIDE && neighbour(sites, next, -1); i++)
		next = neighbour(sites, next, -1);
	next = neighbour(sites, next - 1, 1);
	for (const char *comma = ""; next && after < LINES_EACH_SIDE; comma = ", ") {
		tc_buf_printf(out, "%s%d", comma, next - base);
		after += next > line;
		next = neighbour(sites, next, 1);
	}
}

static bool has_own_code(const struct tc_site *site, const void *context TC_UNUSED)
{
	return !site->shared_with;
}

static int refuse_line(const struct tc_probe_point *point, struct tc_sites *nearby, int base,
		       struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf lines = { 0 };

	tc_sites_filter(nearby, has_own_code, NULL);
	tc_probe_add_nearest_lines(nearby, base + point->line, base, &lines);
	tc_error_set(err, ENOENT, "%s cannot be probed: no code starts at that line", point->text);
	if (!lines.size && !point->function)
		return tc_hint(err,
			       "Nor at any near it. Check the file's name, and that it is part "
			       "of this build.");
	return tc_hint(err, "The nearest lines that can be: %s. -L shows them all.",
		       lines.size ? tc_buf_text(&lines) : "0");
}

int tc_probe_check_one_file(const struct tc_sites *sites, const char *file, struct tc_error *err)
{
	for (size_t i = 1; i < sites->count; i++) {
		if (tc_paths_match(sites->items[i].file, sites->items[0].file))
			continue;
		tc_error_set(err, ENOTUNIQ, "%s could be %s or %s", file, sites->items[0].file,
			     sites->items[i].file);
		return tc_hint(err, "Give more of its path.");
	}
	return 0;
}

static int find_file_line(struct tc_probe_target *target, const struct tc_probe_point *point,
			  struct tc_sites *sites, struct tc_error *err)
{
	const size_t limit = tc_probe_target_limit(target);

	if (tc_dwarf_file_lines(target->dwarf, point->file, point->line, point->line, limit, sites,
				err))
		return -1;
	if (sites->count)
		return 0;
	if (tc_dwarf_file_lines(target->dwarf, point->file, point->line - NEARBY_LINES,
				point->line + NEARBY_LINES, limit, sites, err))
		return -1;
	return refuse_line(point, sites, 0, err);
}

/* Every line of each function among ENTRIES, or with RELATIVE not 0 just that one. */
static int lines_of_each(const struct tc_sites *entries, int relative, struct tc_sites *sites,
			 struct tc_error *err)
{
	for (size_t i = 0; i < entries->count; i++) {
		const int line = entries->items[i].frame.line + relative;

		if (tc_probe_is_first_copy(entries, i) &&
		    tc_probe_function_lines(entries, &entries->items[i], line,
					    relative ? line : INT_MAX, sites, err))
			return -1;
	}
	return 0;
}

static int find_function_line(const struct tc_probe_point *point, const struct tc_sites *entries,
			      struct tc_sites *sites, struct tc_error *err)
{
	const struct tc_site *first = &entries->items[0];

	if (lines_of_each(entries, point->line, sites, err))
		return -1;
	if (sites->count)
		return 0;
	if (tc_probe_function_lines(entries, first, first->frame.line, INT_MAX, sites, err))
		return -1;
	return refuse_line(point, sites, first->frame.line, err);
}

static int keep_matching_lines(const struct tc_probe_target *target,
			       const struct tc_probe_point *point, struct tc_sites *sites,
			       struct tc_error *err)
{
	TC_AUTO_SOURCE_TEXT struct tc_source_text source = { 0 };
	const char *file = NULL;
	size_t kept = 0;

	for (size_t i = 0; i < sites->count; i++) {
		const struct tc_site site = sites->items[i];

		if (!file || strcmp(file, site.file) != 0) {
			tc_source_text_free(&source);
			if (tc_source_text_read(&source, target, &site, err))
				return -1;
			file = site.file;
		}
		if (tc_source_text_line_matches(&source, site.line, point->pattern))
			sites->items[kept++] = site;
	}
	sites->count = kept;
	if (kept)
		return 0;
	tc_error_set(err, ENOENT, "no line of %s that has code matches '%s'",
		     point->function ? point->function : point->file, point->pattern);
	return tc_hint(err, "The pattern must match the whole line: try '*%s*'.", point->pattern);
}

static bool is_stand_alone(const struct tc_site *site, const void *context TC_UNUSED)
{
	return !site->frame.inlined;
}

static bool is_entry(const struct tc_site *site, const void *context TC_UNUSED)
{
	return !site->frame.split;
}

static int keep_stand_alone(const struct tc_probe_target *target,
			    const struct tc_probe_point *point, struct tc_sites *sites,
			    struct tc_error *err)
{
	const size_t all = sites->count;

	tc_sites_filter(sites, is_stand_alone, NULL);
	if (!sites->count) {
		tc_error_set(err, ENOENT, "%s cannot be probed: every call of %s is inlined",
			     point->text, point->function);
		return tc_hint(err, "Probe one of its lines instead: -L %s shows them.",
			       point->function);
	}
	if (sites->count < all && !target->options->no_inlines)
		tc_warn(target->options->log,
			"%s misses the calls that are inlined, at %zu place%s", point->text,
			all - sites->count, all - sites->count == 1 ? "" : "s");
	return 0;
}

/* The kernel checks this for itself, but a uprobe inside an instruction would wreck the program. */
static int check_boundary(const struct tc_probe_target *target, uint64_t address,
			  struct tc_error *err)
{
	const struct tc_symtab_entry *symbol = tc_symtab_at(target->symbols, address);
	struct tc_address_range range;
	TC_AUTO_FLOW struct tc_flow flow = { 0 };
	uint64_t before = address;

	if (!symbol || !target->code)
		return 0;
	range = (struct tc_address_range){ symbol->address, symbol->address + symbol->size };
	if (!tc_flow_read(&flow, target->code, &(struct tc_address_ranges){ &range, 1 }))
		return 0;
	while (tc_flow_find(&flow, before) == TC_NO_INSTRUCTION)
		before--;
	if (before == address)
		return 0;
	tc_error_set(err, EILSEQ, "%s+%" PRIu64 " lies inside an instruction", symbol->name,
		     address - symbol->address);
	return tc_hint(err, "That instruction starts at +%" PRIu64 ".", before - symbol->address);
}

static int move_to(struct tc_probe_target *target, uint64_t address, struct tc_site *site,
		   struct tc_error *err)
{
	if (check_boundary(target, address, err))
		return -1;
	*site = (struct tc_site){ address };
	return target->dwarf ? tc_dwarf_site_at(target->dwarf, address, true, site, err) : 0;
}

static int add_offset(struct tc_probe_target *target, const struct tc_probe_point *point,
		      struct tc_sites *sites, struct tc_error *err)
{
	for (size_t i = 0; i < sites->count; i++) {
		const uint64_t entry = sites->items[i].address, address = entry + point->offset;

		if (tc_symtab_at(target->symbols, address) != tc_symtab_at(target->symbols, entry))
			return tc_fail(err, ERANGE, "%s lies past the end of the function",
				       point->text);
		if (move_to(target, address, &sites->items[i], err))
			return -1;
	}
	return 0;
}

static int find_in_function(struct tc_probe_target *target, const struct tc_probe_point *point,
			    struct tc_sites *sites, struct tc_error *err)
{
	TC_AUTO_SITES struct tc_sites entries = { 0 };
	const bool by_line = point->line || point->pattern;

	if (tc_probe_find_function(target, point, true, by_line ? &entries : sites, err))
		return -1;
	if (by_line) {
		if (target->options->no_inlines && keep_stand_alone(target, point, &entries, err))
			return -1;
		if (!entries.items[0].frame.scope)
			return tc_fail(err, ENOENT, "the debug information has no lines for %s",
				       point->function);
		return point->pattern ? lines_of_each(&entries, 0, sites, err)
				      : find_function_line(point, &entries, sites, err);
	}
	tc_sites_filter(sites, is_entry, NULL);
	if ((point->returns || point->offset || target->options->no_inlines || !sites->count) &&
	    keep_stand_alone(target, point, sites, err))
		return -1;
	return point->offset ? add_offset(target, point, sites, err) : 0;
}

/* As in a definition, a program's is an offset in its file. */
static int find_address(struct tc_probe_target *target, const struct tc_probe_point *point,
			struct tc_sites *sites, struct tc_error *err)
{
	uint64_t address = point->offset;
	struct tc_site site;

	if (target->program ? !tc_elf_offset_to_address(target->code, point->offset, &address)
			    : target->addresses_hidden || !tc_symtab_at(target->symbols, address))
		return tc_fail(err, ERANGE, "%s has no code at 0x%" PRIx64,
			       tc_probe_target_name(target), point->offset);
	return move_to(target, address, &site, err) ? -1 : tc_sites_add(sites, &site, err);
}

static void warn_if_shared(const struct tc_probe_target *target, const struct tc_probe_point *point,
			   const struct tc_sites *sites)
{
	const struct tc_site *first = &sites->items[0];

	for (size_t i = 0; i < sites->count; i++)
		if (!sites->items[i].shared_with)
			return;
	tc_warn(target->options->log,
		"%s has no code of its own: the probe is where line %d starts", point->text,
		first->shared_with - (point->function ? first->frame.line : 0));
}

static void warn_if_repeating(const struct tc_probe_target *target,
			      const struct tc_probe_point *point, const struct tc_sites *sites)
{
	for (size_t i = 0; i < sites->count; i++) {
		if (!sites->items[i].repeats)
			continue;
		tc_warn(target->options->log,
			"the compiler has merged paths through %s: on some, one pass may give two "
			"hits",
			point->text);
		return;
	}
}

static int find_sites(struct tc_probe_target *target, const struct tc_probe_point *point,
		      struct tc_sites *sites, struct tc_error *err)
{
	if (point->function)
		return find_in_function(target, point, sites, err);
	if (point->pattern)
		return tc_dwarf_file_lines(target->dwarf, point->file, 1, INT_MAX, SIZE_MAX, sites,
					   err);
	return point->file ? find_file_line(target, point, sites, err)
			   : find_address(target, point, sites, err);
}

int tc_probe_find_sites(struct tc_probe_target *target, const struct tc_probe_point *point,
			struct tc_sites *sites, struct tc_error *err)
{
	if ((point->line || point->pattern) && tc_probe_require_dwarf(target, point->text, err))
		return -1;
	if (find_sites(target, point, sites, err) ||
	    (point->file && !point->function && tc_probe_check_one_file(sites, point->file, err)) ||
	    (point->pattern && keep_matching_lines(target, point, sites, err)))
		return -1;
	tc_sites_unify(sites);
	if (sites->count > tc_probe_target_limit(target))
		return tc_probe_refuse_too_many(target, point, err);
	warn_if_shared(target, point, sites);
	warn_if_repeating(target, point, sites);
	return 0;
}
