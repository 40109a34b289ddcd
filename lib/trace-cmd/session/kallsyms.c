#include "session/kallsyms.h"

#include <stdio.h>

#include "base/io.h"
#include "base/privilege.h"
#include "event/catalog.h"
#include "event/needs.h"
#include "event/symbols.h"
#include "kernel/journal.h"
#include "proc/proc.h"
#include "ring/page.h"
#include "synthetic/sample.h"

#define KALLSYMS_LIMIT (512 * TC_MIB)
#define LONGEST_LINE TC_KIB
#define MARKER_FUNCTION "tracing_mark_write"
/* Beside more pages than this, the table costs little. */
#define SMALL_SPOOL (16 * TC_MIB)

static bool hides_addresses(const struct tc_tracefs *fs)
{
	struct tc_error ignored;
	uint64_t level;

	return !tc_tracefs_get_number(fs, TC_SYSCTL, "kptr_restrict", &level, &ignored) &&
	       level > 1;
}

/*
 * Level 2 hides addresses even from root. The kernel decides on opening, so it is 1 only that long.
 */
static int open_revealed(const struct tc_tracefs *fs, const char *path, const struct tc_log *log)
{
	struct tc_journal *journal = NULL;
	struct tc_error err;
	int fd;
	TC_PRIVILEGED;

	if (hides_addresses(fs)) {
		journal = tc_journal_open(fs, "reading " TC_PROC_KALLSYMS, log, &err);
		if (!journal ||
		    tc_journal_set_shared(journal, TC_SYSCTL, "kptr_restrict", "1", &err))
			tc_warn(log, "the kernel hides its symbols: %s", err.message);
	}
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && strcmp(path, TC_PROC_KALLSYMS) == 0)
		tc_warn(log,
			"functions will show as addresses: cannot open " TC_PROC_KALLSYMS ": %m");
	if (tc_journal_undo(journal, &err))
		tc_warn(log, "%s", err.message);
	return fd;
}

int tc_kallsyms_read(const struct tc_tracefs *fs, const struct tc_log *log, struct tc_buf *out,
		     struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = open_revealed(fs, TC_PROC_KALLSYMS, log);

	return fd < 0 ? 0 : tc_read_fd(fd, TC_PROC_KALLSYMS, KALLSYMS_LIMIT, out, err);
}

int tc_kallsyms_read_modules(const struct tc_tracefs *fs, const struct tc_log *log,
			     struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = open_revealed(fs, TC_PROC_MODULES, log);

	return fd < 0 ? 0 : tc_read_fd(fd, TC_PROC_MODULES, KALLSYMS_LIMIT, out, err);
}

int tc_kallsyms_list_modules(struct tc_modules *modules, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = tc_privileged_open(TC_PROC_MODULES, O_RDONLY);
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (fd >= 0 && tc_read_fd(fd, TC_PROC_MODULES, KALLSYMS_LIMIT, &text, err))
		return -1;
	return tc_modules_parse(modules, tc_buf_text(&text), err);
}

void tc_kallsyms_read_marker(struct tc_buf *out)
{
	TC_PRIVILEGED;
	FILE *file = fopen(TC_PROC_KALLSYMS, "re");
	struct tc_kallsyms_line line;
	char text[LONGEST_LINE];
	bool found = false;

	if (!file)
		return;
	/* The table is in address order, and this is in its first part. */
	while (!found && fgets(text, sizeof(text), file))
		found = tc_kallsyms_next(&(struct tc_kallsyms_walk){ text, text + strlen(text) },
					 &line) &&
			tc_kallsyms_is_named(&line, MARKER_FUNCTION);
	if (found && line.address) {
		tc_buf_add_text(out, text);
		/* The next symbol tells readers where the function ends. */
		if (fgets(text, sizeof(text), file))
			tc_buf_add_text(out, text);
	}
	fclose(file);
}

bool tc_kallsyms_wanted_by(const char *system, const char *format)
{
	/* Plugins name the addresses in these, whatever their print formats do. */
	static const char *const systems[] = { "ftrace", "kmem", "kvm" };

	for (size_t i = 0; i < TC_COUNT(systems); i++)
		if (strcmp(system, systems[i]) == 0)
			return true;
	return tc_format_needs(format) & TC_NEEDS_SYMBOLS;
}

bool tc_kallsyms_is_partial(const struct tc_buf *table)
{
	return table->size <= 2 * LONGEST_LINE;
}

struct scan {
	struct tc_spool *spool;
	struct tc_catalog *catalog;
	bool *needy; /* by format index */
	const struct tc_format *marker;
	const struct tc_field *marker_ip;
	uint64_t marker_start, marker_end;
	/* If not NULL, it gets the addresses of markers and of our own events, which need no more.
	 */
	struct tc_map *addresses;
};

static bool add_addresses(const struct scan *scan, const struct tc_format *format,
			  const struct tc_page_record *record)
{
	const struct tc_field *chain = tc_format_field(format, "caller");
	const struct tc_field *field = chain ? chain : tc_format_field(format, "ip");
	const struct tc_bytes all =
		field ? tc_field_bytes(field, record->data, record->size) : (struct tc_bytes){ 0 };
	const size_t size = chain ? sizeof(uint64_t) : all.size;

	for (size_t at = 0; size && at + size <= all.size; at += size)
		if (!tc_map_put(scan->addresses, tc_load(all.data + at, size, format->big_endian),
				scan->addresses))
			return false;
	return true;
}

static bool record_needs_symbols(const struct scan *scan, const struct tc_page_record *record)
{
	const struct tc_format *format;
	uint64_t ip;

	if (record->size < TC_COMMON_SIZE)
		return false;
	format = tc_catalog_by_id(scan->catalog,
				  tc_common_type(record->data, scan->catalog->big_endian));
	if (format && scan->addresses &&
	    (format == scan->marker || strcmp(format->system, TC_SAMPLE_SYSTEM) == 0))
		return !add_addresses(scan, format, record);
	if (!format || format != scan->marker || !scan->marker_ip)
		return format && scan->needy[format->index];
	ip = tc_field_number(scan->marker_ip, record->data, record->size);
	return ip < scan->marker_start || ip >= scan->marker_end;
}

static bool pages_need_symbols(const struct scan *scan, const uint8_t *pages, size_t size,
			       uint32_t page_size)
{
	const struct tc_page_layout layout = { page_size, scan->catalog->long_size,
					       scan->catalog->big_endian };
	struct tc_page_record record;
	struct tc_page_walk walk;

	for (size_t at = 0; at + page_size <= size; at += page_size) {
		tc_page_walk_start(&walk, &layout, pages + at);
		while (tc_page_next(&walk, &record))
			if (record_needs_symbols(scan, &record))
				return true;
	}
	return false;
}

/* A run whose first pages are gone cannot be read from its start, and counts as needing them. */
static bool run_needs_symbols(const struct scan *scan, size_t buffer, uint32_t page_size,
			      uint32_t cpu)
{
	const size_t step = TC_MAX(TC_MIB, page_size);
	TC_AUTO_FREE uint8_t *pages = malloc(step);
	struct tc_error ignored;

	for (uint64_t at = 0; pages; at += step) {
		const ssize_t size =
			tc_spool_read(scan->spool, buffer, cpu, at, pages, step, &ignored);

		if (size < 0 || pages_need_symbols(scan, pages, (size_t)size, page_size))
			break;
		if ((size_t)size < step)
			return false;
	}
	return true;
}

static bool prepare_scan(struct scan *scan)
{
	scan->needy = calloc(scan->catalog->format_count + 1, sizeof(*scan->needy));
	if (!scan->needy)
		return false;
	for (size_t i = 0; i < scan->catalog->format_count; i++)
		scan->needy[i] = tc_kallsyms_wanted_by(scan->catalog->formats[i].system,
						       scan->catalog->formats[i].text);
	scan->marker = tc_catalog_find(scan->catalog, "ftrace", "print");
	scan->marker_ip = scan->marker ? tc_format_field(scan->marker, "ip") : NULL;
	return true;
}

static bool spool_needs_symbols(struct scan scan, struct tc_metadata *meta,
				const struct tc_buffer_info *buffers, size_t buffer_count)
{
	struct tc_error ignored;
	bool needed;

	if (tc_spool_size(scan.spool) > SMALL_SPOOL)
		return true;
	scan.catalog = tc_catalog_new(meta, NULL, &ignored);
	needed = !scan.catalog || !prepare_scan(&scan);
	for (size_t i = 0; i < buffer_count; i++)
		for (uint32_t cpu = 0; !needed && cpu < buffers[i].cpus; cpu++)
			needed = run_needs_symbols(&scan, i, buffers[i].page_size, cpu);
	free(scan.needy);
	tc_catalog_free(scan.catalog);
	return needed;
}

bool tc_kallsyms_needed(struct tc_spool *spool, struct tc_metadata *meta,
			const struct tc_buffer_info *buffers, size_t buffer_count,
			const struct tc_buf *marker)
{
	struct tc_kallsyms_walk walk = tc_kallsyms_walk(marker);
	struct tc_kallsyms_line first, second;

	return !tc_kallsyms_next(&walk, &first) || !tc_kallsyms_next(&walk, &second) ||
	       spool_needs_symbols((struct scan){ spool, .marker_start = first.address,
						  .marker_end = second.address },
				   meta, buffers, buffer_count);
}

/* Gives where the symbol ends, or 0. WRITTEN has the addresses of those that OUT has. */
static uint64_t add_symbol(const struct tc_symbols *symbols, uint64_t address,
			   struct tc_map *written, struct tc_buf *out)
{
	struct tc_symbol found;

	if (!tc_symbols_find(symbols, address, &found))
		return 0;
	if (!tc_map_get(written, found.address))
		tc_kallsyms_add_line(
			out, &(struct tc_kallsyms_line){ found.address, found.is_code ? 't' : 'd',
							 found.name, found.module, found.name_size,
							 found.module_size });
	out->failed |= !tc_map_put(written, found.address, written);
	return found.address + found.size;
}

bool tc_kallsyms_select(struct tc_spool *spool, struct tc_metadata *meta,
			const struct tc_buffer_info *buffers, size_t buffer_count,
			struct tc_buf *out)
{
	const struct tc_buf *table = &meta->parts[TC_PART_KALLSYMS];
	struct tc_map addresses = { 0 }, written = { 0 };
	struct tc_symbols *symbols = NULL;
	struct tc_error ignored;
	bool selected;

	/* Where modules came and went, readers compare whole tables. */
	if (tc_metadata_has_system(meta, TC_SAMPLE_SYSTEM) &&
	    !tc_metadata_option(meta, TC_OPTION_MODULE_HISTORY) &&
	    !spool_needs_symbols((struct scan){ spool, .addresses = &addresses }, meta, buffers,
				 buffer_count))
		symbols = tc_symbols_new(table->data, table->size, &ignored);
	out->size = 0;
	for (size_t i = 0; symbols && i < addresses.capacity; i++) {
		/* A return address may be the byte after its function. The next symbol ends one. */
		for (uint64_t back = 0; addresses.slots[i].value && back < 2; back++)
			add_symbol(
				symbols,
				add_symbol(symbols, addresses.slots[i].key - back, &written, out),
				&written, out);
	}
	selected = symbols && !out->failed;
	tc_symbols_free(symbols);
	tc_map_free(&addresses, NULL);
	tc_map_free(&written, NULL);
	return selected;
}
