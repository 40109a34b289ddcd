/* probe -l */
#include <inttypes.h>

#include "debuginfo/names.h"
#include "probe/show.h"
#include "probe_events/filter.h"
#include "probe_events/functions.h"
#include "probe_events/install.h"

static struct tc_probe_target *find_target(struct tc_probe_targets *targets,
					   const struct tc_probe_event *event,
					   const struct tc_probe_place *place)
{
	struct tc_probe_subject subject = { 0 };
	struct tc_error ignored;
	const char *given = targets->options.subject.module;
	struct tc_probe_target *target;

	if (event->in_program) {
		subject.program = place->container;
	} else if (place->container) {
		/* The file of -m stands for its own module only. */
		target = given ? tc_probe_target_get(targets, &subject, &ignored) : NULL;
		if (target && strcmp(target->module, place->container) == 0)
			return target;
		subject.module = place->container;
	} else {
		subject.vmlinux = targets->options.subject.vmlinux;
	}
	return tc_probe_target_open(targets, &subject, &ignored);
}

static bool find_address(const struct tc_probe_target *target, const struct tc_probe_place *place,
			 uint64_t *address)
{
	const struct tc_symtab_entry *symbol;

	if (target->program)
		return tc_elf_offset_to_address(target->code, place->offset, address);
	symbol = place->symbol ? tc_symtab_named(target->symbols, place->symbol) : NULL;
	if (symbol)
		*address = symbol->address + place->offset;
	return symbol && !target->addresses_hidden && (target->code || !target->module);
}

/* Appends FUNCTION[:LINE|+OFFSET][%return][@FILE]. False if the target does not know the place. */
static bool add_source_place(struct tc_probe_target *target, uint64_t address, const char *suffix,
			     struct tc_buf *out)
{
	const struct tc_symtab_entry *symbol = tc_symtab_at(target->symbols, address);
	struct tc_site site = { address };
	struct tc_error ignored;
	const char *name;

	if (target->dwarf && tc_dwarf_site_at(target->dwarf, address, !suffix[0], &site, &ignored))
		return false;
	if (!site.frame.scope && !symbol)
		return false;
	name = tc_probe_function_name(target, &site);
	if (!tc_name_demangle(name, out))
		tc_buf_add_text(out, name);
	if (site.line > site.frame.line)
		tc_buf_printf(out, ":%d", site.line - site.frame.line);
	else if (!site.frame.scope && address != symbol->address)
		tc_buf_printf(out, "+%" PRIu64, address - symbol->address);
	tc_buf_printf(out, "%s%s%s", suffix, site.file ? "@" : "", site.file ? site.file : "");
	return true;
}

static void show_place(struct tc_probe_targets *targets, const struct tc_probe_event *event,
		       const struct tc_probe_place *place)
{
	struct tc_probe_target *target = find_target(targets, event, place);
	const char *suffix = event->kind[0] == 'r' ? "%return" : "";
	TC_AUTO_BUF struct tc_buf name = { 0 }, text = { 0 };
	uint64_t address;

	if (!target || !find_address(target, place, &address) ||
	    !add_source_place(target, address, suffix, &text)) {
		tc_buf_add_text(&text, place->symbol ? place->symbol : "");
		if (place->offset)
			tc_buf_printf(&text, place->symbol ? "+%" PRIu64 : "0x%" PRIx64,
				      place->offset);
		tc_buf_add_text(&text, suffix);
	}
	if (place->container)
		tc_buf_printf(&text, " in %s", place->container);
	tc_buf_add_text(&text, place->arguments[0] ? " with" : "");
	for (const char *at = place->arguments; *at; at += strspn(at, " ")) {
		tc_buf_printf(&text, " %.*s", (int)strcspn(at, "= "), at);
		at += strcspn(at, " ");
	}
	tc_buf_printf(&name, "%s:%s", event->group, event->name);
	probing_print(stdout, "  %-20s (on %s)", tc_buf_text(&name), tc_buf_text(&text));
}

int probing_show_events(struct tc_probe_targets *targets, const char *filter, struct tc_error *err)
{
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	TC_AUTO_PROBE_EVENTS struct tc_probe_events events = { 0 };
	struct tc_probe_place place;

	if (tc_tracefs_open(&fs, err) || tc_probe_list(&fs, &events, err))
		return -1;
	for (size_t i = 0; i < events.count; i++) {
		const struct tc_probe_event *event = &events.items[i];

		if (filter && !tc_name_filter_matches(filter, event->group, event->name))
			continue;
		for (size_t p = 0; p < event->places.count; p++)
			if (tc_probe_place_parse(&place, event->places.items[p]))
				show_place(targets, event, &place);
	}
	return 0;
}
