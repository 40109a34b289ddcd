#include "report/facts.h"

#include <inttypes.h>

#include "event/patterns.h"
#include "render/line.h"

enum {
	OPTION_EVENTS = CLI_IDS_FACTS,
	OPTION_EVENT,
	OPTION_CHECK_EVENTS,
	OPTION_STAT,
	OPTION_UNAME,
	OPTION_VERSION,
	OPTION_CPUS,
	OPTION_FIRST_EVENT,
	OPTION_LAST_EVENT,
};

const struct cli_option facts_options[] = {
	{ 'e', NULL, NULL, "print only the byte order" },
	{ 'p', NULL, NULL, "print only the page size" },
	{ 'f', NULL, NULL, "print only the kernel's symbols" },
	{ 'P', NULL, NULL, "print only the trace_printk formats" },
	{ 'E', NULL, NULL, "print only the names of the kinds of event" },
	{ 'T', "filter-test", NULL, "print only the filters, as they were understood" },
	{ OPTION_EVENTS, "events", NULL, "print only the formats of events" },
	{ OPTION_EVENT, "event", "REGEX", "print only the formats of matching events" },
	{ OPTION_CHECK_EVENTS, "check-events", NULL,
	  "only check that every format can be printed" },
	{ OPTION_STAT, "stat", NULL, "print only the kernel's buffer statistics" },
	{ OPTION_UNAME, "uname", NULL, "print only the traced system's name and release" },
	{ OPTION_VERSION, "version", NULL, "print only the version of the recording tool" },
	{ OPTION_CPUS, "cpus", NULL, "print only the CPUs that have events" },
	{ OPTION_FIRST_EVENT, "first-event", NULL, "the same, with the time of each one's first" },
	{ OPTION_LAST_EVENT, "last-event", NULL, "the same, with the time of each one's last" },
	{ 0 },
};

/* The request, for one file. */
struct subject {
	const struct facts *facts;
	const struct reading *reading;
	const struct tc_renderer *renderer;
	const struct tc_trace_buffer *top;
	struct tc_trace *trace;
	struct cli *cli;
	struct tc_buf *out;
};

static uint32_t bit_of(int id)
{
	for (unsigned int i = 0; facts_options[i].id; i++)
		if (facts_options[i].id == id)
			return 1U << i;
	return 0;
}

static bool wants(const struct subject *subject, int id)
{
	return subject->facts->wanted & bit_of(id);
}

void facts_option(struct facts *facts, const struct cli *cli, int id)
{
	facts->wanted |= bit_of(id);
	if (id == OPTION_EVENT)
		facts->event_pattern = cli->value;
}

void facts_add_heading(const struct tc_renderer *renderer, const struct tc_trace_buffer *top,
		       struct tc_buf *out)
{
	if (tc_renderer_names_files(renderer))
		tc_render_prefix(renderer, top, out);
	tc_buf_printf(out, "cpus=%" PRIu32 "\n", top->trace->meta->cpus);
}

static void add_symbols(const struct subject *subject)
{
	const struct tc_symbols *symbols = tc_catalog_symbols(subject->trace->catalog);

	for (size_t i = 0; i < tc_symbols_count(symbols); i++) {
		const struct tc_symbol symbol = tc_symbols_at(symbols, i);

		tc_buf_printf(subject->out, "%016" PRIx64 " %.*s", symbol.address,
			      (int)symbol.name_size, symbol.name);
		if (symbol.module_size)
			tc_buf_printf(subject->out, " [%.*s]", (int)symbol.module_size,
				      symbol.module);
		tc_buf_add_char(subject->out, '\n');
	}
}

/* One to a line, so a final newline is dropped and any other is spelled out. */
static void add_printk_formats(const struct subject *subject)
{
	size_t count;
	const struct tc_printk_entry *entries =
		tc_printk_entries(tc_catalog_printk(subject->trace->catalog), &count);

	for (size_t i = 0; i < count; i++) {
		tc_buf_printf(subject->out, "%016" PRIx64 " ", entries[i].address);
		for (const char *at = entries[i].text; *at; at++)
			if (*at != '\n')
				tc_buf_add_char(subject->out, *at);
			else if (at[1])
				tc_buf_add_text(subject->out, "\\n");
		tc_buf_add_char(subject->out, '\n');
	}
}

static int compare_formats(const void *a, const void *b)
{
	const struct tc_format *const *left = a, *const *right = b;
	const int order = strcmp((*left)->system, (*right)->system);

	return order ? order : strcmp((*left)->name, (*right)->name);
}

static int add_event_names(const struct subject *subject)
{
	const struct tc_catalog *catalog = subject->trace->catalog;
	TC_AUTO_FREE const struct tc_format **sorted =
		tc_allocate((catalog->format_count + 1) * sizeof(*sorted), &subject->cli->err);

	if (!sorted)
		return -1;
	for (size_t i = 0; i < catalog->format_count; i++)
		sorted[i] = &catalog->formats[i];
	qsort(sorted, catalog->format_count, sizeof(*sorted), compare_formats);
	for (size_t i = 0; i < catalog->format_count; i++)
		tc_buf_printf(subject->out, "%s:%s\n", sorted[i]->system, sorted[i]->name);
	return 0;
}

static void add_filters(const struct subject *subject)
{
	const struct tc_filter *filter =
		tc_selection_filter(subject->reading->selection, subject->trace);
	const struct tc_catalog *catalog = subject->trace->catalog;
	TC_AUTO_BUF struct tc_buf text = { 0 };

	for (int drop = 0; drop < 2; drop++)
		for (size_t i = 0; i < catalog->format_count; i++, text.size = 0)
			if (tc_filter_describe(filter, &catalog->formats[i], drop, &text))
				tc_buf_printf(subject->out, " '%s: %s'%s\n",
					      catalog->formats[i].name, tc_buf_text(&text),
					      drop ? " (dropped)" : "");
}

static int add_formats(const struct subject *subject)
{
	const char *pattern = subject->facts->event_pattern;
	const struct tc_catalog *catalog = subject->trace->catalog;
	TC_AUTO(tc_strings_free) struct tc_strings texts = { 0 };
	TC_AUTO(tc_patterns_free) struct tc_patterns patterns = { 0 };
	struct tc_error *err = &subject->cli->err;
	const char *system = NULL;

	if (tc_strings_add(&texts, pattern ? pattern : "", err) ||
	    tc_patterns_compile(&patterns, &texts, err))
		return -1;
	for (size_t i = 0; i < catalog->format_count; i++) {
		const struct tc_format *format = &catalog->formats[i];

		if (!tc_patterns_match(&patterns, format))
			continue;
		if (!system || strcmp(system, format->system) != 0)
			tc_buf_printf(subject->out, "\nsystem: %s\n", format->system);
		system = format->system;
		tc_buf_printf(subject->out, "%s\n", format->text);
	}
	if (system || !pattern)
		return 0;
	tc_error_set(err, ENOENT, "%s has no event that matches '%s'", subject->trace->path,
		     pattern);
	return tc_hint(err, "'trace-cmd report -E' lists those that it has.");
}

static int check_formats(const struct subject *subject)
{
	struct tc_catalog *catalog = subject->trace->catalog;
	size_t failures = subject->trace->meta->formats.count - catalog->format_count;

	for (size_t i = 0; i < catalog->format_count; i++) {
		const struct tc_format *format = &catalog->formats[i];
		struct tc_error err = { 0 };
		struct tc_program *program = tc_program_compile(catalog, format, &err);

		if (!program) {
			tc_warn(&subject->cli->log, "%s:%s: %s", format->system, format->name,
				err.message);
			failures++;
		}
		tc_program_free(program);
	}
	if (!failures)
		return 0;
	return tc_fail(&subject->cli->err, EINVAL, "%s: %zu of its %zu formats cannot be printed",
		       subject->trace->path, failures, subject->trace->meta->formats.count);
}

static void add_statistics(const struct subject *subject)
{
	const struct tc_metadata *meta = subject->trace->meta;

	tc_buf_add_text(
		subject->out,
		"\nKernel buffer statistics:\n"
		"  Note: \"entries\" counts events that were still in the kernel's buffer when\n"
		"        these were read. After a recording, it should be zero.\n\n");
	for (size_t i = 0; i < meta->options.count; i++)
		if (meta->options.items[i].id == TC_OPTION_CPUSTAT)
			tc_buf_printf(subject->out, "%s\n",
				      tc_buf_text(&meta->options.items[i].payload));
	tc_buf_add_char(subject->out, '\n');
	for (uint32_t cpu = 0; cpu < subject->top->info.cpus; cpu++) {
		const struct tc_extent extent = tc_stream_extent(subject->top, cpu);

		tc_buf_printf(subject->out,
			      "CPU%" PRIu32 " data recorded at offset=0x%" PRIx64 "\n    %" PRIu64
			      " bytes in size\n",
			      cpu, extent.offset, extent.bytes);
	}
}

static void add_text_option(const struct subject *subject, uint16_t id, const char *what)
{
	const struct tc_buf *text = tc_metadata_option(subject->trace->meta, id);

	if (text)
		tc_buf_printf(subject->out, "%s\n", tc_buf_text(text));
	else
		tc_buf_printf(subject->out, " %s was not recorded in this file\n", what);
}

/* Over all the buffers of the file. */
static struct tc_extent extent_of(const struct subject *subject, uint32_t cpu)
{
	const struct tc_stream *stream = subject->reading->stream;
	struct tc_extent whole = { .first_time = UINT64_MAX };

	for (size_t i = 0; i < tc_stream_buffer_count(stream); i++) {
		const struct tc_trace_buffer *buffer = tc_stream_buffer(stream, i);
		struct tc_extent part;

		if (buffer->trace->file_index != subject->trace->file_index ||
		    cpu >= buffer->info.cpus)
			continue;
		part = tc_stream_extent(buffer, cpu);
		if (part.has_events) {
			whole.has_events = true;
			whole.first_time = TC_MIN(whole.first_time, part.first_time);
			whole.last_time = TC_MAX(whole.last_time, part.last_time);
		}
	}
	return whole;
}

static void add_time(const struct subject *subject, const char *label, uint64_t time)
{
	TC_AUTO_BUF struct tc_buf column = { 0 };

	tc_add_time(&column, time - subject->reading->origin, subject->top->in_nanoseconds,
		    tc_renderer_options(subject->renderer)->nanoseconds);
	/* In a line, seconds follow a space of their own. */
	tc_buf_printf(subject->out, "%s%s", label,
		      tc_buf_text(&column) + (column.size && subject->top->in_nanoseconds));
}

static void add_cpus(const struct subject *subject)
{
	tc_buf_printf(subject->out, "List of CPUs in %s with data:\n", subject->trace->path);
	for (uint32_t cpu = 0; cpu < subject->trace->meta->cpus; cpu++) {
		const struct tc_extent extent = extent_of(subject, cpu);

		if (!extent.has_events)
			continue;
		tc_buf_printf(subject->out, "  %" PRIu32, cpu);
		if (wants(subject, OPTION_FIRST_EVENT))
			add_time(subject, "\tFirst event:", extent.first_time);
		if (wants(subject, OPTION_LAST_EVENT))
			add_time(subject, "\tLast event:", extent.last_time);
		tc_buf_add_char(subject->out, '\n');
	}
}

static void add_recording(const struct subject *subject)
{
	facts_add_heading(subject->renderer, subject->top, subject->out);
	if (wants(subject, OPTION_STAT))
		add_statistics(subject);
	if (wants(subject, OPTION_UNAME))
		add_text_option(subject, TC_OPTION_UNAME, "uname");
	/* Upstream's --uname gives the version too. */
	if (wants(subject, OPTION_UNAME) || wants(subject, OPTION_VERSION))
		add_text_option(subject, TC_OPTION_VERSION, "version");
}

static int describe(const struct subject *subject)
{
	const struct tc_metadata *meta = subject->trace->meta;

	if (wants(subject, 'e'))
		tc_buf_printf(subject->out, "file is %s endian and host is %s endian\n",
			      meta->big_endian ? "big" : "little",
			      TC_HOST_BIG_ENDIAN ? "big" : "little");
	if (wants(subject, 'p'))
		tc_buf_printf(subject->out,
			      "file page size is %" PRIu32 ", and host page size is %d\n",
			      meta->page_size, getpagesize());
	if (wants(subject, 'f'))
		add_symbols(subject);
	if (wants(subject, 'P'))
		add_printk_formats(subject);
	if (wants(subject, 'T'))
		add_filters(subject);
	if (wants(subject, OPTION_STAT) || wants(subject, OPTION_UNAME) ||
	    wants(subject, OPTION_VERSION))
		add_recording(subject);
	if (wants(subject, OPTION_CPUS) || wants(subject, OPTION_FIRST_EVENT) ||
	    wants(subject, OPTION_LAST_EVENT))
		add_cpus(subject);
	if (wants(subject, 'E') && add_event_names(subject))
		return -1;
	if ((wants(subject, OPTION_EVENTS) || wants(subject, OPTION_EVENT)) && add_formats(subject))
		return -1;
	return wants(subject, OPTION_CHECK_EVENTS) ? check_formats(subject) : 0;
}

int facts_describe(const struct facts *facts, const struct reading *reading,
		   const struct tc_renderer *renderer, struct cli *cli, struct tc_buf *out)
{
	for (size_t i = 0; i < tc_stream_buffer_count(reading->stream); i++) {
		const struct tc_trace_buffer *top = tc_stream_buffer(reading->stream, i);
		const struct subject subject = {
			facts, reading, renderer, top, top->trace, cli, out
		};

		if (top->index_in_file == 0 && describe(&subject))
			return -1;
	}
	return 0;
}
