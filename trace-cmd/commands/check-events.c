#include "base/io.h"
#include "cli.h"
#include "kernel/events.h"
#include "render/body.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define MOST_BTF_SIZE (256 * TC_MIB)

enum {
	OPTION_GAPS = CLI_LONG_ONLY
};

static const struct cli_option options[] = {
	{ 'N', NULL, NULL, "do not load plugins, which may print an event in its place" },
	{ OPTION_GAPS, "gaps", NULL, "list the events that use something no trace file holds" },
	{ 0 },
};

struct tally {
	size_t formats, failures, with_gaps;
};

/* An event can vanish with its module while we look. */
static int add_format(struct tc_metadata *meta, const struct tc_tracefs *fs, const char *event,
		      struct tc_error *err)
{
	TC_AUTO_FREE char *system = strndup(event, strcspn(event, "/"));
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (!system)
		return tc_fail_memory(err);
	if (tc_tracefs_read(fs, TC_TOP, tc_event_file(event, "format").name, &text, err))
		return err->code == ENOENT ? 0 : -1;
	return tc_metadata_add_format(meta, system, text.data, text.size, err);
}

static int list_events(const struct tc_tracefs *fs, struct tc_strings *events, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings own = { 0 };

	if (tc_tracefs_has(fs, TC_TOP, "events/ftrace") &&
	    tc_tracefs_list(fs, TC_TOP, "events/ftrace", true, &own, err))
		return -1;
	for (size_t i = 0; i < own.count; i++) {
		char event[sizeof(struct tc_event_file)];

		snprintf(event, sizeof(event), "ftrace/%s", own.items[i]);
		if (tc_strings_add(events, event, err))
			return -1;
	}
	return tc_events_all(fs, events, err);
}

static int describe_kernel(struct tc_metadata *meta, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings events = { 0 };
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };

	if (tc_tracefs_open(&fs, err) || list_events(&fs, &events, err) ||
	    tc_tracefs_read(&fs, TC_TOP, "events/header_page", &meta->parts[TC_PART_HEADER_PAGE],
			    err))
		return -1;
	for (size_t i = 0; i < events.count; i++)
		if (add_format(meta, &fs, events.items[i], err))
			return -1;
	if (fs.stand_in || access(KERNEL_BTF, R_OK))
		return 0;
	return tc_read_file(AT_FDCWD, KERNEL_BTF, MOST_BTF_SIZE, &meta->parts[TC_PART_BTF], err);
}

static bool is_printed_by_plugin(struct tc_body_source *source, const struct tc_format *format)
{
	TC_AUTO(tc_body_free) struct tc_body body = { 0 };

	return tc_body_init(&body, source, format) &&
	       (body.foreign || (body.failed && body.binding.handler));
}

static void check(struct cli *cli, struct tc_body_source *source, const struct tc_format *format,
		  bool list_gaps, struct tally *tally)
{
	struct tc_error err = { 0 };
	struct tc_program *program = tc_program_compile(source->catalog, format, &err);
	const struct tc_strings *gaps = program ? tc_program_gaps(program) : NULL;

	if ((!program || gaps->count) && is_printed_by_plugin(source, format)) {
		tc_program_free(program);
		return;
	}
	if (!program) {
		tc_warn(&cli->log, "%s:%s: %s", format->system, format->name, err.message);
		tally->failures++;
		return;
	}
	tally->with_gaps += gaps->count > 0;
	if (list_gaps && gaps->count) {
		printf("%s:%s", format->system, format->name);
		for (size_t i = 0; i < gaps->count; i++)
			printf("%s%s", i ? ", " : " needs ", gaps->items[i]);
		putchar('\n');
	}
	tc_program_free(program);
}

static int check_all(struct cli *cli, struct tc_metadata *meta, const struct tc_plugins *plugins,
		     bool list_gaps)
{
	const struct tc_render_options layout = { .plugins = plugins };
	const struct tc_patterns none = { 0 };
	struct tc_body_source source = { .options = &layout, .raw = &none, .unhandled = &none };
	struct tally tally = { .formats = meta->formats.count };
	int result;

	source.catalog = tc_catalog_new(meta, &cli->log, &cli->err);
	if (source.catalog && plugins->foreign_count)
		source.tep = tc_tep_new(source.catalog, plugins, TC_TEP_FOREIGN_PLUGINS, &cli->err);
	result = source.catalog && (source.tep || !plugins->foreign_count) ? 0 : -1;
	if (!result) {
		tally.failures = tally.formats - source.catalog->format_count;
		for (size_t i = 0; i < source.catalog->format_count; i++)
			check(cli, &source, &source.catalog->formats[i], list_gaps, &tally);
		printf("%zu formats: %zu cannot be printed, "
		       "%zu use something that no trace file holds\n",
		       tally.formats, tally.failures, tally.with_gaps);
	}
	tc_body_source_free(&source);
	tc_tep_free(source.tep);
	tc_catalog_free(source.catalog);
	return result;
}

/* As with upstream, what the check finds does not change the exit status. */
static int run(struct cli *cli)
{
	TC_AUTO(tc_metadata_free)
	struct tc_metadata meta = { .big_endian = TC_HOST_BIG_ENDIAN, .long_size = sizeof(long) };
	TC_AUTO(tc_plugins_free) struct tc_plugins plugins = { 0 };
	struct tc_plugin_settings settings = { 0 };
	bool list_gaps = false;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		list_gaps |= id == OPTION_GAPS;
		settings.none |= id == 'N';
	}
	if (cli_limit_operands(cli, 0) || describe_kernel(&meta, &cli->err) ||
	    tc_plugins_load(&plugins, &settings, &cli->log, &cli->err))
		return -1;
	return check_all(cli, &meta, &plugins, list_gaps);
}

const struct cli_command check_events_command = {
	.name = "check-events",
	.group = CLI_GROUP_READ,
	.summary = "check that every event of the running kernel can be printed",
	.operands = "",
	.options = { options, cli_verbose_options },
	.run = run,
};
