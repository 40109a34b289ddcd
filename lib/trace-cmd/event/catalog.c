#include "event/catalog.h"

#include <pthread.h>

#include "base/damage.h"
#include "event/last_boot.h"

struct tc_catalog_tables {
	pthread_mutex_t lock;
	/* A bit for each tc_part, set once its table may be read without the lock. */
	uint32_t loaded;
	struct tc_symbols *symbols;
	struct tc_printk *printk;
	const struct tc_buf *btf;
	struct tc_buf added_symbols;
	struct tc_first_damage damage;

	struct tc_earlier_tables earlier;
};

static int parse_formats(struct tc_catalog *catalog, struct tc_error *err)
{
	const struct tc_metadata *meta = catalog->meta;
	size_t unusable = 0;

	catalog->formats = calloc(meta->formats.count + 1, sizeof(*catalog->formats));
	if (!catalog->formats)
		return tc_fail_memory(err);
	for (size_t i = 0; i < meta->formats.count; i++) {
		const struct tc_format_text *text = &meta->formats.items[i];
		struct tc_format *format = &catalog->formats[catalog->format_count];

		if (tc_format_parse(format, text->system, tc_buf_text(&text->text),
				    catalog->big_endian, catalog->long_size, err) == 0) {
			format->index = (uint32_t)catalog->format_count++;
			catalog->id_limit = TC_MAX(catalog->id_limit, format->id + 1U);
			continue;
		}
		if (!unusable++)
			tc_warn(catalog->log, "the format of %s:%s cannot be used: %s",
				text->system, format->name ? format->name : "?", err->message);
		tc_format_free(format);
	}
	if (unusable > 1)
		tc_warn(catalog->log, "%zu more formats cannot be used", unusable - 1);
	return 0;
}

const struct tc_buf *tc_catalog_part(struct tc_catalog *catalog, enum tc_part part,
				     struct tc_error *err)
{
	static const struct tc_buf nothing;

	if (catalog->earlier_boot && part == TC_PART_KALLSYMS)
		return &catalog->tables->earlier.kallsyms;
	if (catalog->earlier_boot && part == TC_PART_PRINTK)
		return &catalog->tables->earlier.printk;
	if (catalog->earlier_boot && part == TC_PART_CMDLINES)
		return &nothing;
	return tc_metadata_part(catalog->meta, part, err);
}

static int load_catalog(struct tc_catalog *catalog, const struct tc_last_boot *boot,
			struct tc_error *err)
{
	struct tc_catalog_tables *tables = tc_allocate(sizeof(*tables), err);
	const struct tc_buf *cmdlines;

	if (!tables)
		return -1;
	catalog->tables = tables;
	pthread_mutex_init(&tables->lock, NULL);
	catalog->earlier_boot = tc_last_boot_id(boot);
	if (catalog->earlier_boot &&
	    tc_last_boot_tables(boot, catalog->meta, &tables->earlier, err))
		tc_note_damage(&tables->damage, err);

	if (parse_formats(catalog, err))
		return -1;
	catalog->by_id = calloc(catalog->id_limit + 1, sizeof(*catalog->by_id));
	if (!catalog->by_id)
		return tc_fail_memory(err);
	for (size_t i = catalog->format_count; i--;)
		if (!catalog->earlier_boot ||
		    catalog->formats[i].id < tables->earlier.first_unsure_id)
			catalog->by_id[catalog->formats[i].id] = &catalog->formats[i];

	cmdlines = tc_catalog_part(catalog, TC_PART_CMDLINES, err);
	if (!cmdlines)
		tc_note_damage(&tables->damage, err);
	return tc_tasks_load(&catalog->tasks, cmdlines ? tc_buf_text(cmdlines) : "", err);
}

struct tc_catalog *tc_catalog_for_buffer(struct tc_metadata *meta, const char *buffer,
					 const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO(tc_last_boot_free) struct tc_last_boot boot = { 0 };
	struct tc_catalog *catalog = tc_allocate(sizeof(*catalog), err);

	if (!catalog)
		return NULL;
	catalog->meta = meta;
	catalog->log = log;
	catalog->big_endian = meta->big_endian;
	catalog->long_size = tc_metadata_kernel_long_size(meta);
	if (!tc_last_boot_of(&boot, meta, buffer, err) && !load_catalog(catalog, &boot, err))
		return catalog;
	tc_catalog_free(catalog);
	return NULL;
}

void tc_catalog_free(struct tc_catalog *catalog)
{
	if (!catalog)
		return;
	if (catalog->tables) {
		pthread_mutex_destroy(&catalog->tables->lock);
		tc_symbols_free(catalog->tables->symbols);
		tc_printk_free(catalog->tables->printk);
		tc_buf_free(&catalog->tables->added_symbols);
		tc_earlier_tables_free(&catalog->tables->earlier);
		free(catalog->tables);
	}
	for (size_t i = 0; i < catalog->format_count; i++)
		tc_format_free(&catalog->formats[i]);
	tc_tasks_free(&catalog->tasks);
	free(catalog->formats);
	free(catalog->by_id);
	free(catalog);
}

const struct tc_format *tc_catalog_find(const struct tc_catalog *catalog, const char *system,
					const char *name)
{
	for (size_t i = 0; i < catalog->format_count; i++) {
		const struct tc_format *format = &catalog->formats[i];

		if (strcmp(format->name, name) == 0 &&
		    (!system || strcmp(format->system, system) == 0))
			return format;
	}
	return NULL;
}

int tc_catalog_update_user_symbols(struct tc_catalog *catalog, struct tc_error *err)
{
	const struct tc_buf *option = tc_metadata_option(catalog->meta, TC_OPTION_USER_SYMBOLS);
	struct tc_symbols *symbols = catalog->tables->symbols;

	if (!option || !symbols)
		return 0;
	return tc_symbols_set_user(symbols, tc_buf_text(option), strlen(tc_buf_text(option)), err);
}

static int load_symbols(struct tc_catalog *catalog, const struct tc_buf *text, struct tc_error *err)
{
	const struct tc_buf *history = tc_metadata_option(catalog->meta, TC_OPTION_MODULE_HISTORY);
	struct tc_catalog_tables *tables = catalog->tables;
	const struct tc_buf *modules;

	if (tables->added_symbols.size) {
		tc_buf_add(&tables->added_symbols, text->data, text->size);
		text = &tables->added_symbols;
	}
	tables->symbols = tc_symbols_new(text->data, text->size, err);
	if (!tables->symbols || tc_buf_check(text, err) ||
	    tc_catalog_update_user_symbols(catalog, err))
		return -1;
	if (history &&
	    tc_module_history_load(tables->symbols, tc_buf_text(history), catalog->correction, err))
		return -1;
	if (catalog->earlier_boot) {
		tc_symbols_set_incomplete(tables->symbols);
		return 0;
	}
	modules = tc_metadata_part(catalog->meta, TC_PART_MODULES, err);
	return modules ? tc_symbols_set_modules(tables->symbols, tc_buf_text(modules), err) : -1;
}

static int load_table(struct tc_catalog *catalog, enum tc_part part, struct tc_error *err)
{
	struct tc_catalog_tables *tables = catalog->tables;
	const struct tc_buf *bytes = tc_catalog_part(catalog, part, err);

	if (!bytes)
		return -1;
	if (part == TC_PART_BTF) {
		tables->btf = bytes;
		return 0;
	}
	if (part == TC_PART_PRINTK) {
		tables->printk = tc_printk_new(tc_buf_text(bytes), err);
		return tables->printk ? 0 : -1;
	}
	return load_symbols(catalog, bytes, err);
}

static __attribute__((noinline)) void load_once(struct tc_catalog *catalog, enum tc_part part)
{
	struct tc_catalog_tables *tables = catalog->tables;
	struct tc_error err;

	pthread_mutex_lock(&tables->lock);
	if (!(tables->loaded & 1U << part) && load_table(catalog, part, &err))
		tc_note_damage(&tables->damage, &err);
	__atomic_or_fetch(&tables->loaded, 1U << part, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&tables->lock);
}

static const struct tc_catalog_tables *tables_with(struct tc_catalog *catalog, enum tc_part part)
{
	if (TC_UNLIKELY(
		    !(__atomic_load_n(&catalog->tables->loaded, __ATOMIC_ACQUIRE) & 1U << part)))
		load_once(catalog, part);
	return catalog->tables;
}

const struct tc_symbols *tc_catalog_symbols(struct tc_catalog *catalog)
{
	return tables_with(catalog, TC_PART_KALLSYMS)->symbols;
}

const struct tc_printk *tc_catalog_printk(struct tc_catalog *catalog)
{
	return tables_with(catalog, TC_PART_PRINTK)->printk;
}

const struct tc_buf *tc_catalog_btf(struct tc_catalog *catalog)
{
	return tables_with(catalog, TC_PART_BTF)->btf;
}

int tc_catalog_add_symbols(struct tc_catalog *catalog, const struct tc_buf *kallsyms,
			   struct tc_error *err)
{
	struct tc_buf *added = &catalog->tables->added_symbols;

	tc_buf_add(added, kallsyms->data, kallsyms->size);
	tc_buf_add_char(added, '\n');
	return tc_buf_check(added, err);
}

int tc_catalog_check(const struct tc_catalog *catalog, struct tc_error *err)
{
	return tc_check_damage(&catalog->tables->damage, err);
}
