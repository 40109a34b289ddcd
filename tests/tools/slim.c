/*
 * slim FILE: drops a 64-bit trace's BTF and the symbols that its events do not point to, which are
 * most of a small recording. The sample traces are kept that way.
 */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/kallsyms.h"
#include "event/symbols.h"
#include "rewrite/convert.h"
#include "ring/page.h"

static struct tc_error err;
static void *kept; /* a tree of addresses */

static void check(bool succeeded)
{
	if (!succeeded) {
		fprintf(stderr, "slim: %s\n", err.message);
		exit(1);
	}
}

static int compare(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

/* The next symbol stays too, since it gives this one's size. */
static void keep_symbols(const struct tc_symbols *symbols, const struct tc_page_record *record,
			 bool big_endian)
{
	struct tc_symbol symbol;

	for (uint32_t at = 0; at + 8 <= record->size; at += 4)
		if (tc_symbols_find(symbols, tc_load64(record->data + at, big_endian), &symbol)) {
			tsearch((void *)(uintptr_t)symbol.address, &kept, compare);
			tsearch((void *)(uintptr_t)(symbol.address + symbol.size), &kept, compare);
		}
}

static void scan_cpu(struct tc_reader *reader, const struct tc_symbols *symbols, size_t buffer,
		     uint32_t cpu)
{
	const struct tc_page_layout layout = { tc_reader_buffer(reader, buffer)->page_size, 8,
					       tc_reader_metadata(reader)->big_endian };
	struct tc_pages *pages = tc_pages_open(reader, buffer, cpu, &err);
	struct tc_page_run run = { 0 };
	struct tc_page_record record;
	struct tc_page_walk walk;
	int result;

	check(pages);
	while ((result = tc_pages_next(pages, &run, &err)) > 0)
		for (size_t at = 0; at < run.bytes.size; at += layout.page_size)
			for (tc_page_walk_start(&walk, &layout, run.bytes.data + at);
			     tc_page_next(&walk, &record);)
				keep_symbols(symbols, &record, layout.big_endian);
	check(!result);
	tc_buf_free(&run.bytes);
	tc_pages_free(pages);
}

int main(int argc, char **argv)
{
	const char *path = argc > 1 ? argv[1] : "trace.dat";
	struct tc_reader *reader = tc_reader_open(path, &err);
	struct tc_buf few = { 0 }, *all;
	struct tc_kallsyms_walk walk;
	struct tc_kallsyms_line line;
	struct tc_symbols *symbols;
	struct tc_metadata *meta;

	check(reader);
	meta = tc_reader_metadata(reader);
	for (enum tc_part part = 0; part < TC_PART_COUNT; part++)
		check(tc_metadata_part(meta, part, &err));
	all = &meta->parts[TC_PART_KALLSYMS];
	symbols = tc_symbols_new(tc_buf_text(all), all->size, &err);
	check(symbols);
	for (size_t buffer = 0; buffer < tc_reader_buffer_count(reader); buffer++)
		for (uint32_t cpu = 0; cpu < tc_reader_buffer(reader, buffer)->cpus; cpu++)
			scan_cpu(reader, symbols, buffer, cpu);

	for (walk = tc_kallsyms_walk(all); tc_kallsyms_next(&walk, &line);)
		if (tfind((void *)(uintptr_t)line.address, &kept, compare))
			tc_kallsyms_add_line(&few, &line);
	*all = few;
	tc_buf_free(&meta->parts[TC_PART_BTF]);
	check(!tc_convert(reader, path, tc_reader_format(reader), NULL, &err));
	return 0;
}
