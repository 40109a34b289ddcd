#include "event/last_boot.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

/* Every tracepoint has this function, in the module that defines it. */
#define ITERATOR_PREFIX "__traceiter_"

static int compare_modules(const void *left, const void *right)
{
	const struct tc_module *a = left, *b = right;

	return a->address < b->address ? -1 : a->address > b->address;
}

static void sort_modules(struct tc_modules *modules)
{
	if (modules->count)
		qsort(modules->items, modules->count, sizeof(*modules->items), compare_modules);
}

static void read_delta(const char *line, const char *label, uint64_t *delta)
{
	if (tc_starts_with(line, label))
		*delta = (uint64_t)strtoll(line + strlen(label), NULL, 10);
}

/* The lines are "text delta: N" and "data delta: N", or "ADDRESS NAME", or "# Current". */
int tc_last_boot_parse(struct tc_last_boot *boot, const char *info, struct tc_error *err)
{
	TC_AUTO_FREE char *copy = strdup(info);
	char *rest = copy;

	if (!copy)
		return tc_fail_memory(err);
	for (char *line, *name; (line = strsep(&rest, "\n"));) {
		struct tc_module module = { .address = strtoull(line, &name, 16) };

		read_delta(line, "text delta:", &boot->text_delta);
		read_delta(line, "data delta:", &boot->data_delta);
		if (name == line || *name != '\t' || sscanf(name, "%63s", module.name) != 1)
			continue;
		if (strcmp(module.name, "[kernel]") == 0)
			boot->text = module.address;
		else if (tc_modules_add(&boot->modules, &module, err))
			return -1;
	}
	sort_modules(&boot->modules);
	boot->is_earlier = boot->text || boot->text_delta || boot->data_delta;
	return 0;
}

/* The option's payload is "INSTANCE:" and the text of last_boot_info. */
static bool is_about(const char *payload, const char *instance)
{
	return tc_starts_with(payload, instance) && payload[strlen(instance)] == ':';
}

int tc_last_boot_of(struct tc_last_boot *boot, const struct tc_metadata *meta, const char *instance,
		    struct tc_error *err)
{
	const struct tc_buf *marked = tc_metadata_option(meta, TC_OPTION_EARLIER_BOOT);

	for (size_t i = 0; i < meta->options.count && !boot->is_earlier; i++) {
		const struct tc_option *option = &meta->options.items[i];
		const char *text = tc_buf_text(&option->payload), *colon;

		if (option->id != TC_OPTION_LAST_BOOT_INFO ||
		    (instance && !is_about(text, instance)) || !(colon = strchr(text, ':')))
			continue;
		tc_last_boot_free(boot);
		if (tc_last_boot_parse(boot, colon + 1, err))
			return -1;
		boot->is_earlier |= marked && is_about(text, tc_buf_text(marked));
	}
	return 0;
}

void tc_last_boot_free(struct tc_last_boot *boot)
{
	tc_modules_free(&boot->modules);
	*boot = (struct tc_last_boot){ 0 };
}

uint64_t tc_last_boot_text(const struct tc_last_boot *boot, const struct tc_buf *kallsyms)
{
	uint64_t now;

	if (boot->text)
		return boot->text;
	now = tc_kallsyms_address(kallsyms, "_text");
	return now ? now - boot->text_delta : 0;
}

/* A module's lines stand together, so that of the line before, LAST, is tried first. */
static const struct tc_module *module_of(const struct tc_modules *modules,
					 const struct tc_kallsyms_line *line,
					 const struct tc_module *last)
{
	if (last && tc_kallsyms_is_of(line, last->name))
		return last;
	for (size_t i = 0; line->module_size && i < modules->count; i++)
		if (tc_kallsyms_is_of(line, modules->items[i].name))
			return &modules->items[i];
	return NULL;
}

/* The lines of one module's code, and how far its last function lies from its start. */
struct code {
	struct tc_kallsyms_walk lines;
	uint64_t extent;
};

/* A module's data is allocated apart from its code, so it moves by a distance that is not told. */
static bool moves_with(const struct tc_kallsyms_line *line, const struct tc_module *module)
{
	return tc_kallsyms_is_code(line->type) && module->address &&
	       line->address - module->address < module->size;
}

static void find_code(const struct tc_buf *kallsyms, const struct tc_modules *loaded,
		      struct code *codes)
{
	struct tc_kallsyms_walk walk = tc_kallsyms_walk(kallsyms);
	const struct tc_module *module = NULL;
	struct tc_kallsyms_line line;

	for (const char *start = walk.at; tc_kallsyms_next(&walk, &line); start = walk.at) {
		struct code *code;

		module = module_of(loaded, &line, module);
		if (!module || !moves_with(&line, module))
			continue;
		code = &codes[module - loaded->items];
		code->lines = (struct tc_kallsyms_walk){ code->lines.at ? code->lines.at : start,
							 walk.at };
		code->extent = TC_MAX(code->extent, line.address - module->address);
	}
}

static void move_module(const struct tc_module *now, uint64_t then, struct tc_kallsyms_walk lines,
			struct tc_buf *out)
{
	struct tc_kallsyms_line line;

	while (tc_kallsyms_next(&lines, &line)) {
		if (!tc_kallsyms_is_of(&line, now->name) || !moves_with(&line, now))
			continue;
		line.address += then - now->address;
		tc_kallsyms_add_line(out, &line);
	}
}

static bool is_same_place(const struct tc_module *a, const struct tc_module *b)
{
	return a->address == b->address && strcmp(a->name, b->name) == 0;
}

/* The kernel adds to its list at each load and never takes from it, so places can overlap. */
int tc_last_boot_move_modules(const struct tc_last_boot *boot, const struct tc_buf *kallsyms,
			      const struct tc_modules *loaded, struct tc_buf *out,
			      struct tc_error *err)
{
	TC_AUTO_FREE struct code *codes = tc_allocate((loaded->count + 1) * sizeof(*codes), err);
	const size_t most = out->size + 2 * kallsyms->size;
	const struct tc_module *all = boot->modules.items;
	uint64_t taken_until = 0;

	if (!codes)
		return -1;
	find_code(kallsyms, loaded, codes);
	for (size_t i = 0; i < boot->modules.count && out->size < most; i++) {
		const struct tc_module *now = tc_modules_find(loaded, all[i].name);
		const struct code code = now ? codes[now - loaded->items] : (struct code){ 0 };
		const uint64_t last = all[i].address + code.extent;
		const bool has_next = i + 1 < boot->modules.count;

		if (has_next && is_same_place(&all[i], &all[i + 1]))
			continue;
		if (now && all[i].address > taken_until && (!has_next || all[i + 1].address > last))
			move_module(now, all[i].address, code.lines, out);
		taken_until = TC_MAX(taken_until, last);
	}
	return tc_buf_check(out, err);
}

/* Where the kernel proper lies now, and how far it has come. */
struct image {
	uint64_t first, last;
	uint64_t text_delta, data_delta;
};

static struct image move_kernel(const struct tc_last_boot *boot, const struct tc_buf *kallsyms,
				struct tc_buf *out)
{
	struct image image = { tc_kallsyms_address(kallsyms, "_text"), 0, boot->text_delta,
			       boot->data_delta };
	struct tc_kallsyms_walk walk = tc_kallsyms_walk(kallsyms);
	struct tc_kallsyms_line line;

	if (boot->text)
		image.text_delta = image.data_delta = image.first - boot->text;
	else if (!image.first)
		image.first = tc_kallsyms_address(kallsyms, "_stext");
	while (image.first && tc_kallsyms_next(&walk, &line)) {
		if (line.module_size || line.address < image.first)
			continue;
		image.last = TC_MAX(image.last, line.address);
		line.address -=
			tc_kallsyms_is_code(line.type) ? image.text_delta : image.data_delta;
		tc_kallsyms_add_line(out, &line);
	}
	return image;
}

/* A module's strings are left out: the kernel lists copies of them, which lie in its heap. */
static void move_strings(const struct image *image, const char *printk, struct tc_buf *out)
{
	for (const char *end; *printk; printk = end + (*end != '\0')) {
		char *rest;
		const uint64_t address = strtoull(printk, &rest, 16);

		end = strchrnul(rest, '\n');
		if (!image->first || address < image->first || address > image->last)
			continue;
		tc_buf_printf(out, "0x%" PRIx64, address - image->data_delta);
		tc_buf_add(out, rest, (size_t)(end - rest));
		tc_buf_add_char(out, '\n');
	}
}

/* The events of modules, but for those that came in the same order in both boots. */
static int list_unsure_events(const struct tc_last_boot *boot, const struct tc_buf *kallsyms,
			      const struct tc_modules *loaded, struct tc_strings *events,
			      struct tc_error *err)
{
	struct tc_kallsyms_walk walk = tc_kallsyms_walk(kallsyms);
	const size_t skipped = strlen(ITERATOR_PREFIX);
	struct tc_modules same = { .items = loaded->items };
	struct tc_kallsyms_line line;
	char name[256];

	while (same.count < TC_MIN(loaded->count, boot->modules.count) &&
	       strcmp(loaded->items[same.count].name, boot->modules.items[same.count].name) == 0)
		same.count++;
	while (tc_kallsyms_next(&walk, &line)) {
		if (!line.module_size || line.name_size <= skipped ||
		    !tc_starts_with(line.name, ITERATOR_PREFIX) || module_of(&same, &line, NULL))
			continue;
		snprintf(name, sizeof(name), "%.*s", (int)(line.name_size - skipped),
			 line.name + skipped);
		if (tc_strings_add(events, name, err))
			return -1;
	}
	tc_strings_sort(events);
	return 0;
}

static uint32_t first_unsure_id(const struct tc_metadata *meta, const struct tc_strings *unsure)
{
	uint32_t first = UINT32_MAX;

	for (size_t i = 0; i < meta->formats.count; i++) {
		const struct tc_format_text *format = &meta->formats.items[i];
		const char *text = tc_buf_text(&format->text);
		char name[256], id[8];

		if (sscanf(text, "name: %255s ID: %7s", name, id) == 2 &&
		    (tc_strings_search(unsure, name) || strstr(text, " __probe_") ||
		     strcmp(format->system, "synthetic") == 0))
			first = TC_MIN(first, (uint32_t)strtoul(id, NULL, 10));
	}
	return first;
}

int tc_last_boot_tables(const struct tc_last_boot *boot, struct tc_metadata *meta,
			struct tc_earlier_tables *tables, struct tc_error *err)
{
	TC_AUTO(tc_modules_free) struct tc_modules loaded = { 0 };
	TC_AUTO(tc_strings_free) struct tc_strings unsure = { 0 };
	const struct tc_buf *kallsyms, *printk, *modules;
	struct image image;

	if (!(kallsyms = tc_metadata_part(meta, TC_PART_KALLSYMS, err)) ||
	    !(printk = tc_metadata_part(meta, TC_PART_PRINTK, err)) ||
	    !(modules = tc_metadata_part(meta, TC_PART_MODULES, err)) ||
	    tc_modules_parse(&loaded, tc_buf_text(modules), err))
		return -1;
	sort_modules(&loaded);
	image = move_kernel(boot, kallsyms, &tables->kallsyms);
	move_strings(&image, tc_buf_text(printk), &tables->printk);
	if (tc_last_boot_move_modules(boot, kallsyms, &loaded, &tables->kallsyms, err) ||
	    list_unsure_events(boot, kallsyms, &loaded, &unsure, err))
		return -1;
	tables->first_unsure_id = first_unsure_id(meta, &unsure);
	return tc_buf_check(&tables->printk, err);
}

void tc_earlier_tables_free(struct tc_earlier_tables *tables)
{
	tc_buf_free(&tables->kallsyms);
	tc_buf_free(&tables->printk);
}
