#include <inttypes.h>

#include "container/blocks.h"
#include "container/dump_private.h"
#include "container/parse.h"
#include "container/versions.h"

/* No honest file comes near it, but a small dishonest one could repeat a long string for ever. */
#define MAX_DUMP TC_GIB

void tc_dump_say(struct tc_dumping *dump, unsigned parts, const char *format, ...)
{
	va_list arguments;

	if (!(dump->parts & parts) || dump->out->size > MAX_DUMP)
		return;
	va_start(arguments, format);
	tc_buf_vprintf(dump->out, format, arguments);
	va_end(arguments);
}

static const char *description_of(const struct tc_dumping *dump, const struct tc_section *section)
{
	return section->description < dump->strings.size
		       ? tc_buf_text(&dump->strings) + section->description
		       : "Unknown";
}

static uint64_t start_of(const struct tc_section *section)
{
	return section->body.offset - TC_SECTION_HEADER_SIZE;
}

void tc_dump_section(struct tc_dumping *dump, unsigned parts, const struct tc_section *section)
{
	tc_dump_say(dump, parts,
		    "\t[Section %u @ %" PRIu64 ": \"%.1024s\", flags 0x%X, %" PRIu64 " bytes]\n",
		    section->id, start_of(section), description_of(dump, section), section->flags,
		    section->body.size);
}

static void dump_initial_header(struct tc_dumping *dump, const char *path)
{
	const struct tc_contents *contents = &dump->contents;
	const struct tc_metadata *meta = &contents->meta;

	tc_dump_say(dump, TC_DUMP_SUMMARY,
		    "\n Tracing meta data in file %s:\n\t[Initial format]\n\t\t%u\t[Version]\n"
		    "\t\t%d\t[%s endian]\n\t\t%u\t[Bytes in a long]\n\t\t%u\t[Page size, bytes]\n",
		    path, contents->format.version, meta->big_endian,
		    meta->big_endian ? "Big" : "Little", meta->long_size, meta->page_size);
	if (contents->format.version != 6)
		tc_dump_say(dump, TC_DUMP_SUMMARY,
			    "\t\t%s\t[Compression algorithm]\n\t\t%s\t[Compression version]\n",
			    tc_compression_name(contents->format.compression),
			    contents->compression_version);
}

static void dump_part(struct tc_dumping *dump, enum tc_part part, unsigned wanted,
		      const char *title)
{
	struct tc_error ignored;
	const struct tc_buf *text = dump->parts & (wanted | TC_DUMP_SUMMARY)
					    ? tc_metadata_part(&dump->contents.meta, part, &ignored)
					    : NULL;

	if (!text)
		return;
	tc_dump_say(dump, TC_DUMP_ALL, "\t[%s, %zu bytes]\n", title, text->size);
	tc_dump_say(dump, wanted, "%s\n", tc_buf_text(text));
}

/* Where the system after that of format FIRST starts. */
static size_t system_end(const struct tc_metadata *meta, size_t first)
{
	size_t end = first;

	while (end < meta->formats.count &&
	       strcmp(meta->formats.items[end].system, meta->formats.items[first].system) == 0)
		end++;
	return end;
}

static void dump_formats(struct tc_dumping *dump, bool of_ftrace)
{
	const struct tc_metadata *meta = &dump->contents.meta;
	const struct tc_format_text *formats = meta->formats.items;
	const size_t count = meta->formats.count;
	const size_t own =
		count && strcmp(formats->system, "ftrace") == 0 ? system_end(meta, 0) : 0;
	size_t systems = 0;

	if (of_ftrace) {
		tc_dump_say(dump, TC_DUMP_SUMMARY | TC_DUMP_FTRACE_FORMATS,
			    "\t[Ftrace format, %zu events]\n", own);
		for (size_t i = 0; i < own; i++)
			tc_dump_say(dump, TC_DUMP_FTRACE_FORMATS, "%s\n",
				    tc_buf_text(&formats[i].text));
		return;
	}
	for (size_t first = own; first < count; first = system_end(meta, first))
		systems++;
	tc_dump_say(dump, TC_DUMP_SUMMARY | TC_DUMP_SYSTEMS | TC_DUMP_EVENT_FORMATS,
		    "\t[Events format, %zu systems]\n", systems);
	for (size_t i = own, end = own; i < count; i++) {
		if (i == end) {
			end = system_end(meta, i);
			tc_dump_say(dump, TC_DUMP_SYSTEMS, "\t\t%s %zu [system, events]\n",
				    formats[i].system, end - i);
		}
		tc_dump_say(dump, TC_DUMP_EVENT_FORMATS, "%s\n", tc_buf_text(&formats[i].text));
	}
}

static void dump_block(struct tc_dumping *dump, const struct tc_block_kind *kind)
{
	static const struct {
		unsigned parts;
		const char *title;
	} shown[TC_SECTION_ID_LIMIT] = {
		[TC_SECTION_HEADERS] = { TC_DUMP_HEAD_PAGE | TC_DUMP_HEAD_EVENT },
		[TC_SECTION_FTRACE_FORMATS] = { TC_DUMP_FTRACE_FORMATS },
		[TC_SECTION_EVENT_FORMATS] = { TC_DUMP_SYSTEMS | TC_DUMP_EVENT_FORMATS },
		[TC_SECTION_KALLSYMS] = { TC_DUMP_KALLSYMS, "Kallsyms" },
		[TC_SECTION_PRINTK] = { TC_DUMP_PRINTK, "Trace printk" },
		[TC_SECTION_CMDLINES] = { TC_DUMP_CMDLINES, "Saved command lines" },

		[TC_SECTION_MODULES] = { TC_DUMP_MODULES },
	};

	if (!dump->contents.blocks[kind->id].body.offset)
		return;
	if (dump->contents.format.version != 6)
		tc_dump_section(dump, shown[kind->id].parts, &dump->contents.blocks[kind->id]);
	if (kind->id == TC_SECTION_MODULES && dump->parts & TC_DUMP_MODULES) {
		struct tc_error ignored;
		const struct tc_buf *text =
			tc_metadata_part(&dump->contents.meta, kind->part, &ignored);

		tc_dump_say(dump, TC_DUMP_MODULES, "\t[Saved modules]\n%s\n",
			    text ? tc_buf_text(text) : "");
	} else if (shown[kind->id].title) {
		dump_part(dump, kind->part, shown[kind->id].parts, shown[kind->id].title);
	} else if (kind->id == TC_SECTION_HEADERS) {
		dump_part(dump, TC_PART_HEADER_PAGE, TC_DUMP_HEAD_PAGE, "Header page");
		dump_part(dump, TC_PART_HEADER_EVENT, TC_DUMP_HEAD_EVENT, "Header event");
	} else if (kind->part == TC_PART_COUNT) {
		dump_formats(dump, kind->id == TC_SECTION_FTRACE_FORMATS);
	}
}

/* Up to the end of one list. Returns the next list's offset, or 0. */
static uint64_t dump_options(struct tc_dumping *dump, struct tc_scan *scan, unsigned *count)
{
	TC_AUTO_BUF struct tc_buf payload = { 0 };

	while (*count < TC_MAX_OPTIONS) {
		const uint16_t id = (uint16_t)tc_scan_integer(scan, 2);

		if (!id && dump->contents.format.version == 6)
			break;
		payload.size = 0;
		tc_scan_bytes(scan, tc_scan_integer(scan, 4), &payload);
		if (scan->overrun)
			break;
		++*count;
		tc_dump_option(dump, id, &payload);
		if (id == TC_SECTION_OPTIONS)
			return payload.size < 8 ? 0 : tc_load64(payload.data, scan->big_endian);
	}
	return 0;
}

static void dump_version6_buffer(struct tc_dumping *dump)
{
	const struct tc_contents *contents = &dump->contents;
	const struct tc_stored_buffer *top = contents->buffers.items;
	TC_AUTO_BUF struct tc_buf clock = { 0 };
	struct tc_scan scan;

	if (!top->described)
		return;
	tc_dump_say(dump, TC_DUMP_SUMMARY | TC_DUMP_BUFFERS, "\t[%s tracing data]\n",
		    top->is_text ? "Latency" : "Flyrecord");
	if (top->is_text)
		return;
	tc_contents_scan(contents, &scan, top->section + TC_LABEL_SIZE, UINT64_MAX);
	for (uint32_t cpu = 0; cpu < contents->meta.cpus; cpu++) {
		const uint64_t offset = tc_scan_integer(&scan, 8), size = tc_scan_integer(&scan, 8);

		/* With a precision of 0, a zero is left blank. */
		tc_dump_say(dump, TC_DUMP_BUFFERS,
			    "\t %10.0" PRIu64 " %10.0" PRIu64 "\t[offset, size of cpu %u]\n",
			    offset, size, cpu);
	}
	if (!tc_metadata_option(&contents->meta, TC_OPTION_TRACECLOCK))
		return;
	tc_scan_bytes(&scan, tc_scan_integer(&scan, 8) % TC_MAX_NAME, &clock);
	tc_dump_say(dump, TC_DUMP_SUMMARY | TC_DUMP_CLOCK, "\t[Tracing clock]\n\t\t%s\n",
		    tc_buf_text(&clock));
}

static void dump_version6(struct tc_dumping *dump)
{
	struct tc_scan scan;
	unsigned count = 0;

	for (size_t i = 0; i < TC_V6_BLOCK_KINDS; i++)
		dump_block(dump, &tc_block_kinds[i]);
	tc_dump_say(dump, TC_DUMP_SUMMARY, "\t%u [CPUs with tracing data]\n",
		    dump->contents.meta.cpus);
	if (dump->contents.first_options) {
		tc_contents_scan(&dump->contents, &scan, dump->contents.first_options, UINT64_MAX);
		dump_options(dump, &scan, &count);
		tc_dump_say(dump, TC_DUMP_SUMMARY | TC_DUMP_OPTIONS, "\t[%u options]\n", count);
	}
	dump_version6_buffer(dump);
}

static void load_strings(struct tc_dumping *dump, const struct tc_section *section)
{
	TC_AUTO_BUF struct tc_buf storage = { 0 };
	struct tc_error err;
	struct tc_scan scan;

	if (section->id != TC_SECTION_STRINGS)
		return;
	if (tc_open_section(&dump->contents, section, &scan, &storage, &err))
		tc_contents_tolerate(&dump->contents, -1, &err);
	else if (dump->strings.size + tc_scan_left(&scan) <= TC_MAX_METADATA)
		tc_scan_bytes(&scan, tc_scan_left(&scan), &dump->strings);
}

static void list_section(struct tc_dumping *dump, const struct tc_section *section)
{
	struct tc_scan scan;

	tc_dump_say(dump, TC_DUMP_SECTIONS,
		    "\t[Section %2u @ %-16" PRIu64 "\t\"%.1024s\", flags 0x%X, ", section->id,
		    start_of(section), description_of(dump, section), section->flags);
	if (!(section->flags & TC_SECTION_COMPRESSED)) {
		tc_dump_say(dump, TC_DUMP_SECTIONS, "%" PRIu64 " bytes]\n", section->body.size);
	} else if (section->id == TC_SECTION_PAGES || section->id == TC_SECTION_TEXT) {
		tc_dump_say(dump, TC_DUMP_SECTIONS, "%" PRIu64 " compressed bytes]\n",
			    section->body.size);
	} else {
		tc_contents_scan(&dump->contents, &scan, section->body.offset,
				 TC_BLOCK_HEADER_SIZE);
		tc_dump_say(dump, TC_DUMP_SECTIONS, "%" PRIu64 " compressed, ",
			    tc_scan_integer(&scan, 4));
		tc_dump_say(dump, TC_DUMP_SECTIONS, "%" PRIu64 " uncompressed]\n",
			    tc_scan_integer(&scan, 4));
	}
}

static unsigned visit_sections(struct tc_dumping *dump,
			       void (*visit)(struct tc_dumping *, const struct tc_section *))
{
	const struct tc_contents *contents = &dump->contents;
	uint64_t offset = contents->first_block;
	struct tc_section section;
	struct tc_error ignored;
	unsigned count = 0;

	while (count < TC_MAX_SECTIONS &&
	       tc_read_section(contents, offset, &section, &ignored) == 0) {
		visit(dump, &section);
		count++;
		offset = section.body.offset + TC_MIN(section.body.size, contents->source.size);
	}
	return count;
}

static void dump_options_chain(struct tc_dumping *dump)
{
	struct tc_contents *contents = &dump->contents;
	uint64_t offset = contents->first_options;
	unsigned count = 0;

	/* Reading the file has found out how many sections there are before any loop. */
	for (size_t left = contents->chain_length; offset && left; left--) {
		TC_AUTO_BUF struct tc_buf storage = { 0 };
		struct tc_section section;
		struct tc_error ignored;
		struct tc_scan scan;

		if (tc_read_section(contents, offset, &section, &ignored) ||
		    tc_open_section(contents, &section, &scan, &storage, &ignored))
			break;
		tc_dump_section(dump, TC_DUMP_OPTIONS, &section);
		offset = dump_options(dump, &scan, &count);
		if (offset)
			tc_dump_say(dump, TC_DUMP_OPTIONS, "\n\n");
	}
	tc_dump_say(dump, TC_DUMP_SUMMARY | TC_DUMP_OPTIONS, "\t[%u options]\n", count);
}

static void dump_version7(struct tc_dumping *dump)
{
	const unsigned sections = visit_sections(dump, load_strings);
	const char *strings = tc_buf_text(&dump->strings);

	tc_dump_say(dump, TC_DUMP_STRINGS, "\t[String @ offset]\n");
	for (size_t at = 0; at < dump->strings.size; at += strlen(strings + at) + 1)
		tc_dump_say(dump, TC_DUMP_STRINGS, "\t\t\"%s\" @ %zu\n", strings + at, at);
	visit_sections(dump, list_section);
	dump_options_chain(dump);
	while (dump->block_count)
		dump_block(dump, dump->blocks[--dump->block_count]);
	tc_dump_say(dump, TC_DUMP_SUMMARY | TC_DUMP_SECTIONS, "\t[%u sections]\n", sections);
}

static void end_dump(struct tc_dumping *dump)
{
	tc_close(&dump->contents.source.fd);
	tc_contents_free(&dump->contents);
	tc_buf_free(&dump->strings);
}

int tc_dump(int fd, const char *path, unsigned parts, struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO(end_dump)
	struct tc_dumping dump = { .contents.source.fd = -1, .parts = parts, .out = out };

	if (tc_input_open(&dump.contents.source, fd, err) || tc_contents_read(&dump.contents, err))
		return tc_context(err, "%s", path);
	dump_initial_header(&dump, path);
	if (dump.contents.format.version == 6)
		dump_version6(&dump);
	else
		dump_version7(&dump);
	if (tc_check_damage(&dump.contents.damage, err))
		return tc_context(err, "%s", path);
	return tc_buf_check(out, err);
}
