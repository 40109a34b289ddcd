#include "probe_events/resolve.h"

#include <ctype.h>
#include <stdio.h>

#include "debuginfo/names.h"
#include "probe_events/arguments.h"
#include "probe_events/functions.h"
#include "probe_events/markers.h"
#include "probe_events/place.h"
#include "probe_events/points.h"

#define DIGEST_LENGTH 5

struct resolution {
	struct tc_probe_target *target;
	const struct tc_probe_spec *spec;
	struct tc_probe_events *events;
};

/* Appends TEXT with an underscore for each run of what an identifier cannot hold. */
static void add_identifier(const char *text, struct tc_buf *out)
{
	bool gap = !out->size && isdigit((unsigned char)*text);

	for (; *text; text++) {
		if (!isalnum((unsigned char)*text) && *text != '_') {
			gap = out->size;
			continue;
		}
		if (gap)
			tc_buf_add_char(out, '_');
		tc_buf_add_char(out, *text);
		gap = false;
	}
}

/* A name that lost what may set it apart, as f(int*) from f(int&), ends in a digest of itself. */
static void derive_name(char name[TC_PROBE_MAX_NAME + 1], const char *text, const char *suffix)
{
	const size_t room = TC_PROBE_MAX_NAME - strlen(suffix);
	TC_AUTO_BUF struct tc_buf stem = { 0 };
	uint32_t digest = 0;

	add_identifier(text, &stem);
	if (!stem.size || stem.size > room || strpbrk(text, "~*&") || strstr(text, "operator")) {
		for (const char *c = text; *c; c++)
			digest = digest * 31 + (unsigned char)*c;
		stem.size = TC_MIN(stem.size, room - DIGEST_LENGTH);
		if (!tc_is_identifier(text) || strlen(text) > room)
			tc_buf_printf(&stem, "_%04x", (digest ^ digest >> 16) & 0xffff);
	}
	snprintf(name, TC_PROBE_MAX_NAME + 1, "%s%s", tc_buf_text(&stem), suffix);
}

static void name_event(const struct resolution *resolution, const char *function,
		       struct tc_probe_event *event)
{
	const struct tc_probe_spec *spec = resolution->spec;
	const char *program = resolution->target->program;
	char suffix[16] = "";

	snprintf(event->group, sizeof(event->group), "probe%s%s", program ? "_" : "",
		 program ? basename(program) : "");
	for (char *c = event->group; *c; c++)
		if (!isalnum((unsigned char)*c) && *c != '_')
			*c = '\0';
	if (spec->point.returns)
		snprintf(suffix, sizeof(suffix), "__return");
	else if (spec->point.function && spec->point.line)
		snprintf(suffix, sizeof(suffix), "_L%d", spec->point.line);
	derive_name(event->name, function[0] ? function : spec->point.text, suffix);
}

static struct tc_probe_event *start_event(const struct resolution *resolution, const char *function,
					  struct tc_error *err)
{
	const struct tc_probe_spec *spec = resolution->spec;
	const struct tc_probe_target *target = resolution->target;
	struct tc_probe_event *event = TC_PUSH(resolution->events);
	TC_AUTO_BUF struct tc_buf description = { 0 };

	tc_buf_add_text(&description, spec->point.text);
	if (target->program || target->module)
		tc_buf_printf(&description, " in %s", tc_probe_target_name(target));
	for (size_t i = 0; i < spec->arguments.count; i++)
		tc_buf_printf(&description, " %s%s", i ? "" : "with ",
			      spec->arguments.items[i].text);
	if (!event || !(event->description = tc_buf_take(&description))) {
		tc_fail_memory(err);
		return NULL;
	}
	event->kind[0] = spec->point.returns ? 'r' : 'p';
	event->in_program = target->program;
	event->build_id = target->build_id;
	name_event(resolution, function, event);
	return event;
}

/* MARKERS is NULL, or has that of each site. */
static int write_places(const struct resolution *resolution, const struct tc_sites *sites,
			const struct tc_elf_marker *const *markers, struct tc_buf *lines,
			struct tc_probe_event *event, struct tc_error *err)
{
	for (size_t i = 0; i < sites->count; i++) {
		if (tc_probe_code_place(resolution->target, sites->items[i].address, &lines[i],
					err))
			return -1;
		if (markers)
			tc_probe_add_marker_arguments(resolution->target, markers[i], &lines[i]);
	}
	if (tc_probe_add_arguments(resolution->target, resolution->spec, sites, lines, err))
		return -1;
	for (size_t i = 0; i < sites->count; i++)
		if (tc_buf_check(&lines[i], err) ||
		    tc_strings_add(&event->places, tc_buf_text(&lines[i]), err))
			return -1;
	return 0;
}

static int finish_event(const struct resolution *resolution, const struct tc_sites *sites,
			const struct tc_elf_marker *const *markers, struct tc_probe_event *event,
			struct tc_error *err)
{
	const struct tc_probe_spec *spec = resolution->spec;
	TC_AUTO_FREE struct tc_buf *lines = tc_allocate(sites->count * sizeof(*lines), err);
	int result;

	if (!event || !lines)
		return -1;
	if (spec->group)
		snprintf(event->group, sizeof(event->group), "%s", spec->group);
	if (spec->event)
		snprintf(event->name, sizeof(event->name), "%s", spec->event);
	result = write_places(resolution, sites, markers, lines, event, err);
	for (size_t i = 0; i < sites->count; i++)
		tc_buf_free(&lines[i]);
	return result;
}

static bool same_marker(const struct tc_elf_marker *a, const struct tc_elf_marker *b)
{
	return strcmp(a->provider, b->provider) == 0 && strcmp(a->name, b->name) == 0;
}

/* Does nothing unless FIRST is the first marker of its name. */
static int resolve_marker(const struct resolution *resolution, const struct tc_elf_marker *first,
			  struct tc_error *err)
{
	const struct tc_probe_target *target = resolution->target;
	const size_t count = target->code->markers.count;
	TC_AUTO_FREE const struct tc_elf_marker **markers = calloc(count, sizeof(*markers));
	TC_AUTO_SITES struct tc_sites sites = { 0 };
	TC_AUTO_BUF struct tc_buf group = { 0 };
	struct tc_probe_event *event;

	if (!markers)
		return tc_fail_memory(err);
	for (size_t i = 0; i < count; i++) {
		const struct tc_elf_marker *marker = &target->code->markers.items[i];
		struct tc_site site = { marker->address };

		if (!same_marker(marker, first))
			continue;
		if (marker < first)
			return 0;
		markers[sites.count] = marker;
		if ((target->dwarf &&
		     tc_dwarf_site_at(target->dwarf, site.address, true, &site, err)) ||
		    tc_sites_add(&sites, &site, err))
			return -1;
	}
	tc_buf_printf(&group, "sdt_%s", first->provider);
	if ((event = start_event(resolution, first->name, err)))
		derive_name(event->group, tc_buf_text(&group), "");
	return finish_event(resolution, &sites, markers, event, err);
}

static int resolve_markers(const struct resolution *resolution, struct tc_error *err)
{
	const struct tc_probe_point *point = &resolution->spec->point;
	const struct tc_elf *code = resolution->target->code;

	if (tc_probe_check_markers(resolution->target, point, err))
		return -1;
	for (size_t i = 0; i < code->markers.count; i++)
		if (tc_probe_means_marker(point, &code->markers.items[i]) &&
		    resolve_marker(resolution, &code->markers.items[i], err))
			return -1;
	return 0;
}

static bool is_allowed(const struct tc_site *site, const void *obstacles)
{
	return !tc_probe_obstacle(obstacles, site->address);
}

static int drop_forbidden(const struct resolution *resolution, struct tc_sites *sites,
			  struct tc_error *err)
{
	const struct tc_probe_target *target = resolution->target;
	const char *text = resolution->spec->point.text;
	const struct tc_probe_obstacles obstacles = tc_probe_find_obstacles(target);
	const uint64_t first = sites->items[0].address;
	const size_t all = sites->count;

	tc_sites_filter(sites, is_allowed, &obstacles);
	if (!sites->count)
		return tc_fail(err, EINVAL, "%s cannot be probed: it lies in code %s", text,
			       tc_probe_obstacle(&obstacles, first));
	if (sites->count < all)
		tc_warn(target->options->log,
			"%s: leaving out %zu of %zu places, in boot code or where probes are "
			"banned",
			text, all - sites->count, all);
	return 0;
}

/* Appends what the event of SITE is named after. */
static void add_function_name(const struct resolution *resolution, const struct tc_site *site,
			      struct tc_buf *out)
{
	const struct tc_probe_point *point = &resolution->spec->point;
	const char *name = tc_probe_function_name(resolution->target, site);

	if (point->function && !tc_name_is_pattern(point->function)) {
		name = point->function;
		if (point->file && !strpbrk(point->file, "/") &&
		    !tc_paths_match(site->file ? site->file : "", point->file)) {
			tc_buf_printf(out, "%s@%s", name, point->file);
			return;
		}
	}
	if (name && (name == point->function || !tc_name_demangle(name, out)))
		tc_buf_add_text(out, name);
}

/* Moves the sites of one event from SITES to OWN. */
static int take_sites(const struct resolution *resolution, struct tc_sites *sites,
		      struct tc_sites *own, struct tc_error *err)
{
	const struct tc_probe_spec *spec = resolution->spec;
	const bool each_alone =
		spec->point.function && tc_name_is_pattern(spec->point.function) && !spec->event;
	const char *name = tc_probe_function_name(resolution->target, &sites->items[0]);
	size_t left = 0;

	for (size_t i = 0; i < sites->count; i++) {
		struct tc_site site = sites->items[i];

		if (each_alone &&
		    strcmp(tc_probe_function_name(resolution->target, &site), name) != 0) {
			sites->items[left++] = site;
			continue;
		}
		if (site.frame.scope && !spec->point.returns && tc_probe_names_variables(spec))
			tc_dwarf_skip_prologue(&site);
		if (tc_sites_add(own, &site, err))
			return -1;
	}
	sites->count = left;
	return 0;
}

int tc_probe_resolve(struct tc_probe_targets *targets, const struct tc_probe_spec *spec,
		     struct tc_probe_events *events, struct tc_error *err)
{
	const struct resolution resolution = { tc_probe_target_get(targets, &spec->subject, err),
					       spec, events };
	TC_AUTO_SITES struct tc_sites sites = { 0 };

	if (!resolution.target)
		return -1;
	if (spec->point.marker)
		return resolve_markers(&resolution, err);
	if (tc_probe_find_sites(resolution.target, &spec->point, &sites, err) ||
	    drop_forbidden(&resolution, &sites, err))
		return -1;
	while (sites.count) {
		TC_AUTO_SITES struct tc_sites own = { 0 };
		TC_AUTO_BUF struct tc_buf function = { 0 };

		add_function_name(&resolution, &sites.items[0], &function);
		if (take_sites(&resolution, &sites, &own, err) ||
		    finish_event(&resolution, &own, NULL,
				 start_event(&resolution, tc_buf_text(&function), err), err))
			return -1;
	}
	return 0;
}
