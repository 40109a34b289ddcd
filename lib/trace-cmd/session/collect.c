#include "session/collect.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "base/bytes.h"
#include "base/io.h"
#include "base/random.h"
#include "base/text.h"
#include "event/module_history.h"
#include "event/needs.h"
#include "kernel/events.h"
#include "session/blk_format.h"
#include "session/constants.h"
#include "session/kallsyms.h"

#define PART_LIMIT (256 * TC_MIB)
#define BIT(part) (UINT32_C(1) << (part))

static int unless_absent(int result, const struct tc_error *err)
{
	return result && err->code != ENOENT ? -1 : 0;
}

/* The list of modules tells where their symbols end, so both must be of the same moment. */
static int load_symbols(struct tc_collection *collection, struct tc_buf *out, struct tc_error *err)
{
	struct tc_buf *modules = &collection->meta.parts[TC_PART_MODULES];

	modules->size = 0;
	if (tc_kallsyms_read(collection->fs, collection->log, out, err))
		return -1;
	return tc_kallsyms_read_modules(collection->fs, collection->log, modules, err);
}

static int load_part(void *context, enum tc_part part, struct tc_buf *out, struct tc_error *err)
{
	struct tc_collection *collection = context;

	if (part == TC_PART_KALLSYMS)
		return load_symbols(collection, out, err);
	return unless_absent(
		tc_read_file(AT_FDCWD, "/sys/kernel/btf/vmlinux", PART_LIMIT, out, err), err);
}

static void defer_symbols(struct tc_collection *collection)
{
	struct tc_metadata *meta = &collection->meta;

	meta->parts[TC_PART_KALLSYMS].size = meta->parts[TC_PART_MODULES].size = 0;
	meta->deferred |= BIT(TC_PART_KALLSYMS);
	meta->load = load_part;
	meta->load_context = collection;
}

/* Empty if the kernel does not tell. */
static const char *read_boot_id(const struct tc_tracefs *fs, struct tc_buf *id)
{
	struct tc_error ignored;

	tc_tracefs_read(fs, TC_SYSCTL, "random/boot_id", id, &ignored);
	return tc_buf_text(id);
}

static int read_part(struct tc_collection *collection, enum tc_part part, const char *file,
		     struct tc_error *err)
{
	struct tc_buf *text = &collection->meta.parts[part];

	text->size = 0;
	return unless_absent(tc_tracefs_read(collection->fs, TC_TOP, file, text, err), err);
}

static int add_format(struct tc_collection *collection, const char *event, struct tc_error *err)
{
	TC_AUTO_FREE char *system = strndup(event, strcspn(event, "/"));
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (!system)
		return tc_fail_memory(err);
	/* An event can go away with its module or its probe. */
	if (tc_tracefs_read(collection->fs, TC_TOP, tc_event_file(event, "format").name, &text,
			    err))
		return err->code == ENOENT || err->code == ENODEV ? 0 : -1;
	if (tc_strings_contain(&collection->events, event)) {
		collection->expects_addresses |= tc_kallsyms_wanted_by(system, tc_buf_text(&text));
		if (!collection->meta.parts[TC_PART_BTF].size &&
		    (tc_format_needs(tc_buf_text(&text)) & TC_NEEDS_BTF))
			collection->meta.deferred |= BIT(TC_PART_BTF);
	}
	return tc_metadata_add_format(&collection->meta, system, text.data, text.size, err);
}

static bool has_format(const struct tc_metadata *meta, const char *event)
{
	const char *slash = strchr(event, '/');
	char first_line[512];

	snprintf(first_line, sizeof(first_line), "name: %s\n", slash + 1);
	for (size_t i = 0; i < meta->formats.count; i++) {
		const struct tc_format_text *format = &meta->formats.items[i];

		if (tc_starts_with(tc_buf_text(&format->text), first_line) &&
		    strlen(format->system) == (size_t)(slash - event) &&
		    tc_starts_with(event, format->system))
			return true;
	}
	return false;
}

static int compare_formats(const void *left, const void *right)
{
	const struct tc_format_text *a = left, *b = right;
	const int order = strcmp(a->system, b->system);

	return order ? order : strcmp(tc_buf_text(&a->text), tc_buf_text(&b->text));
}

static void sort_formats(struct tc_metadata *meta)
{
	if (meta->formats.count)
		qsort(meta->formats.items, meta->formats.count, sizeof(*meta->formats.items),
		      compare_formats);
}

/* Adds those that it lacks. */
static int add_formats(struct tc_collection *collection, const struct tc_strings *events,
		       struct tc_error *err)
{
	struct tc_metadata *meta = &collection->meta;

	for (size_t i = 0; i < events->count; i++)
		if (!has_format(meta, events->items[i]) &&
		    add_format(collection, events->items[i], err))
			return -1;
	sort_formats(meta);
	return 0;
}

static int add_enabled_formats(struct tc_collection *collection, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings enabled = { 0 };
	struct tc_strings *events = &collection->events;

	for (size_t i = 0; i < collection->buffer_count; i++)
		if (tc_events_enabled(collection->fs, collection->buffers[i].name, &enabled, err))
			return -1;
	for (size_t i = 0; i < enabled.count; i++)
		if (!tc_strings_contain(events, enabled.items[i]) &&
		    tc_strings_add(events, enabled.items[i], err))
			return -1;
	return add_formats(collection, events, err);
}

/* Those of the ftrace system are always stored, since its records need no enabling. */
static int add_idle_formats(struct tc_collection *collection, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings names = { 0 }, events = { 0 };

	if (unless_absent(
		    tc_tracefs_list(collection->fs, TC_TOP, "events/ftrace", true, &names, err),
		    err) ||
	    (collection->all_formats && tc_events_all(collection->fs, &events, err)))
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		char event[512];

		snprintf(event, sizeof(event), "ftrace/%s", names.items[i]);
		if (tc_strings_add(&events, event, err))
			return -1;
	}
	return add_formats(collection, &events, err);
}

static bool reads_as(const struct tc_collection *collection, const char *instance, const char *file,
		     const char *value)
{
	struct tc_error ignored;
	TC_AUTO_FREE char *text = tc_tracefs_get(collection->fs, instance, file, &ignored);

	return text && strcmp(text, value) == 0;
}

static int note_tracers(struct tc_collection *collection, struct tc_error *err)
{
	for (size_t i = 0; i < collection->buffer_count; i++) {
		const char *name = collection->buffers[i].name;

		collection->expects_addresses |=
			reads_as(collection, name, "options/stacktrace", "1");
		if (reads_as(collection, name, "current_tracer", "nop"))
			continue;
		if (reads_as(collection, name, "current_tracer", "blk") &&
		    tc_add_blk_format(&collection->meta, err))
			return -1;
		collection->expects_addresses = true;
		if (reads_as(collection, name, "options/func-args", "1") ||
		    reads_as(collection, name, "options/funcgraph-args", "1"))
			collection->meta.deferred |= BIT(TC_PART_BTF);
	}
	return 0;
}

/* The other strings in that table are bare words that events point to. */
static bool has_trace_printk(const struct tc_metadata *meta)
{
	return strpbrk(tc_buf_text(&meta->parts[TC_PART_PRINTK]), "%\\");
}

static int add_origin(struct tc_collection *collection, char *const *arguments,
		      struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf machine = { 0 }, clocks = { 0 }, line = { 0 }, boot = { 0 };
	struct tc_metadata *meta = &collection->meta;
	struct utsname names = { 0 };
	const uint64_t id = tc_random_id();

	uname(&names);
	tc_buf_printf(&machine, "%s %s %s %s", names.sysname, names.nodename, names.release,
		      names.machine);
	tc_buf_add_text(&line, "trace-cmd");
	for (; arguments && *arguments; arguments++)
		tc_add_shell_word(&line, *arguments);
	if (collection->buffer_count && tc_tracefs_read(collection->fs, collection->buffers[0].name,
							"trace_clock", &clocks, err))
		return -1;
	if (tc_metadata_add_text_option(meta, TC_OPTION_TRACECLOCK, tc_buf_text(&clocks), err) ||
	    tc_metadata_add_text_option(meta, TC_OPTION_UNAME, tc_buf_text(&machine), err) ||
	    tc_metadata_add_text_option(meta, TC_OPTION_VERSION,
					TC_UPSTREAM_VERSION " " TC_BUILD_ID, err) ||
	    tc_metadata_add_text_option(meta, TC_OPTION_BOOT_ID,
					read_boot_id(collection->fs, &boot), err) ||
	    tc_metadata_add_option(meta, TC_OPTION_TRACEID, &id, sizeof(id), err))
		return -1;
	return tc_metadata_add_text_option(meta, TC_OPTION_COMMAND_LINE, tc_buf_text(&line), err);
}

static int read_changing_parts(struct tc_collection *collection, struct tc_error *err)
{
	if (read_part(collection, TC_PART_PRINTK, "printk_formats", err))
		return -1;
	return read_part(collection, TC_PART_CMDLINES, "saved_cmdlines", err);
}

/* A stand-in's events have nothing to do with this machine's kernel. */
static int add_constants(struct tc_collection *collection, struct tc_error *err)
{
	if (collection->fs->stand_in)
		return 0;
	return tc_collect_constants(&collection->meta, &collection->events, err);
}

static int watch_modules(struct tc_collection *collection, struct tc_error *err)
{
	const struct tc_buffer_info *buffers = collection->buffers;
	const char *instance = collection->buffer_count ? buffers->name : NULL;

	for (size_t i = 1; i < collection->buffer_count; i++)
		if (strcmp(buffers[i].clock, buffers->clock) != 0)
			instance = NULL;
	if (collection->fs->stand_in)
		return 0;
	return tc_module_watch_start(&collection->modules, collection->fs, instance, err);
}

static int look_at_modules(struct tc_collection *collection, bool always, struct tc_error *err)
{
	struct tc_metadata *meta = &collection->meta;
	const struct tc_buf *symbols = &meta->parts[TC_PART_KALLSYMS];
	const int changed = tc_module_watch_look(&collection->modules, symbols, always, err);

	if (changed < 0 ||
	    (!changed && !(always && tc_metadata_option(meta, TC_OPTION_MODULE_HISTORY))))
		return changed;
	if (changed)
		defer_symbols(collection);
	/* By the end, a new module may be gone again. */
	if ((always || collection->expects_addresses) &&
	    !tc_metadata_part(meta, TC_PART_KALLSYMS, err))
		return -1;
	return tc_module_watch_store(&collection->modules, symbols, meta, err) ? -1 : 1;
}

int tc_collect_modules(struct tc_collection *collection, struct tc_error *err)
{
	return look_at_modules(collection, false, err);
}

int tc_collect(struct tc_collection *collection, char *const *arguments, struct tc_error *err)
{
	struct tc_metadata *meta = &collection->meta;
	const int cpus = tc_tracefs_cpus(collection->fs, err);
	const int page_size = cpus < 0 ? -1 : tc_tracefs_page_size(collection->fs, TC_TOP, err);

	if (page_size < 0)
		return -1;
	*meta = (struct tc_metadata){
		.big_endian = TC_HOST_BIG_ENDIAN,
		.long_size = sizeof(long),
		.page_size = (uint32_t)page_size,
		.cpus = (uint32_t)cpus,
	};
	defer_symbols(collection);
	if (watch_modules(collection, err) ||
	    read_part(collection, TC_PART_HEADER_PAGE, "events/header_page", err) ||
	    read_part(collection, TC_PART_HEADER_EVENT, "events/header_event", err) ||
	    read_changing_parts(collection, err) || add_enabled_formats(collection, err) ||
	    add_idle_formats(collection, err) || note_tracers(collection, err) ||
	    add_constants(collection, err) || add_origin(collection, arguments, err))
		return -1;
	sort_formats(meta);
	collection->expects_addresses |= has_trace_printk(meta);
	return 0;
}

int tc_collect_again(struct tc_collection *collection, struct tc_error *err)
{
	const size_t events_before = collection->events.count;

	if (collection->is_final)
		return 0;
	if (read_changing_parts(collection, err) || look_at_modules(collection, true, err) < 0 ||
	    add_enabled_formats(collection, err))
		return -1;
	return collection->events.count > events_before ? add_constants(collection, err) : 0;
}

bool tc_is_of_this_boot(const struct tc_tracefs *fs, const struct tc_metadata *meta)
{
	const struct tc_buf *recorded = tc_metadata_option(meta, TC_OPTION_BOOT_ID);
	TC_AUTO_BUF struct tc_buf boot = { 0 };
	const char *current = read_boot_id(fs, &boot);

	return recorded && *current && strcmp(tc_buf_text(recorded), current) == 0;
}

int tc_collect_for_recovery(struct tc_collection *collection, struct tc_error *err)
{
	if (!tc_is_of_this_boot(collection->fs, &collection->meta))
		return 0;
	if (tc_kallsyms_is_partial(&collection->meta.parts[TC_PART_KALLSYMS]))
		defer_symbols(collection);
	return read_changing_parts(collection, err) ? -1 : 1;
}

void tc_collection_free(struct tc_collection *collection)
{
	tc_strings_free(&collection->events);
	tc_module_watch_free(&collection->modules);
	tc_metadata_free(&collection->meta);
}
