#include <regex.h>

#include "cli.h"
#include "container/format.h"
#include "debuginfo/prototypes.h"
#include "kernel/events.h"
#include "kernel/functions.h"
#include "kernel/setting.h"
#include "render/plugin/loader.h"

enum {
	OPTION_FULL = CLI_LONG_ONLY,
	OPTION_PROTO,
	OPTION_DEBUG
};

static const struct cli_option options[] = {
	{ 'e', NULL, "[REGEX]", "events; REGEX is for the system or the name, or is SYSTEM:NAME" },
	{ 'F', NULL, NULL, "with -e, their fields" },
	{ OPTION_FULL, "full", NULL, "with -F, their print formats too" },
	{ 'l', NULL, NULL, "with -e, their filters" },
	{ 'R', NULL, NULL, "with -e, their triggers" },
	{ 's', NULL, NULL, "event systems" },
	{ 't', NULL, NULL, "tracers" },
	{ 'p', NULL, NULL, "the same as -t" },
	{ 'o', NULL, "[REGEX]", "trace options" },
	{ 'f', NULL, "[REGEX]", "functions that can be traced" },
	{ OPTION_PROTO, "proto", NULL, "with -f, their parameters" },
	{ 'B', NULL, NULL, "buffer instances" },
	{ 'C', NULL, NULL, "trace clocks" },
	{ 'c', NULL, NULL, "compression algorithms" },
	{ 'P', NULL, NULL, "event plugins" },
	{ 'O', NULL, NULL, "the plugins' options" },
	{ OPTION_DEBUG, "debug", NULL, "say more about what goes wrong" },
	{ 0 },
};

/* The zero value matches everything. */
struct pattern {
	bool compiled;
	regex_t regex;
};

struct listing {
	struct cli *cli;
	struct tc_tracefs fs;
	bool given[OPTION_DEBUG + 1]; /* by option id */
	struct pattern system, event, option, function;
	bool either; /* it is enough that an event's system or its name matches */
	struct tc_buf text;
};

static void free_pattern(struct pattern *pattern)
{
	if (pattern->compiled)
		regfree(&pattern->regex);
	pattern->compiled = false;
}

static void free_listing(struct listing *list)
{
	free_pattern(&list->system);
	free_pattern(&list->event);
	free_pattern(&list->option);
	free_pattern(&list->function);
	tc_buf_free(&list->text);
	tc_tracefs_close(&list->fs);
}

static int compile(struct cli *cli, struct pattern *pattern, const char *text, size_t size)
{
	TC_AUTO_FREE char *copy = strndup(text, size);

	free_pattern(pattern);
	if (!copy || regcomp(&pattern->regex, copy, REG_ICASE | REG_NOSUB))
		return cli_bad_value(cli, "a regular expression");
	pattern->compiled = true;
	return 0;
}

static bool matches(const struct pattern *pattern, const char *text)
{
	return !pattern->compiled || regexec(&pattern->regex, text, 0, NULL, 0) == 0;
}

static int take_pattern(struct listing *list, int id)
{
	struct cli *cli = list->cli;
	const char *colon;

	/* getopt takes an optional value only when it is attached. */
	if (!cli->value && optind < cli->argc && cli->argv[optind][0] != '-')
		cli->value = cli->argv[optind++];
	if (!cli->value)
		return 0;
	if (id != 'e')
		return compile(cli, id == 'o' ? &list->option : &list->function, cli->value,
			       SIZE_MAX);
	colon = strchr(cli->value, ':');
	list->either = !colon;
	if (compile(cli, &list->system, cli->value, strcspn(cli->value, ":")))
		return -1;
	return compile(cli, &list->event, colon ? colon + 1 : cli->value, SIZE_MAX);
}

static int add_file(struct listing *list, const char *file)
{
	return tc_tracefs_read(&list->fs, TC_TOP, file, &list->text, &list->cli->err);
}

static void add_lines(struct listing *list, const struct tc_strings *lines,
		      const struct pattern *pattern)
{
	for (size_t i = 0; i < lines->count; i++)
		if (!pattern || matches(pattern, lines->items[i]))
			tc_buf_printf(&list->text, "%s\n", lines->items[i]);
}

static int get_folders(struct listing *list, const char *folder, struct tc_strings *names)
{
	return tc_tracefs_list_unsorted(&list->fs, TC_TOP, folder, true, names, &list->cli->err);
}

static int add_format(struct listing *list, const char *system, const char *event)
{
	const size_t start = list->text.size;
	const char *print_format;

	tc_buf_printf(&list->text, "system: %s\n", system);
	if (add_file(list, tc_event_file(event, "format").name))
		return -1;
	print_format = strstr(tc_buf_text(&list->text) + start, "\nprint fmt:");
	if (print_format && !list->given[OPTION_FULL])
		list->text.size = (size_t)(print_format + 1 - list->text.data);
	return 0;
}

/* The tracers' own events have neither filter nor trigger. */
static int add_event_setting(struct listing *list, const char *event, const char *file)
{
	if (add_file(list, tc_event_file(event, file).name) && list->cli->err.code != ENOENT)
		return -1;
	tc_buf_add_char(&list->text, '\n');
	return 0;
}

static int add_event(struct listing *list, const char *system, const char *name)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };
	const char *event;

	tc_buf_printf(&path, "%s/%s", system, name);
	event = tc_buf_text(&path);
	if (!list->given['F'])
		tc_buf_printf(&list->text, "%s:%s\n", system, name);
	else if (add_format(list, system, event))
		return -1;
	if (list->given['l'] && add_event_setting(list, event, "filter"))
		return -1;
	return list->given['R'] ? add_event_setting(list, event, "trigger") : 0;
}

static int add_events_of(struct listing *list, const char *system)
{
	TC_AUTO(tc_strings_free) struct tc_strings names = { 0 };
	const bool system_matches = matches(&list->system, system);

	if (!system_matches && !list->either)
		return 0;
	if (get_folders(list, tc_event_file(system, "").name, &names))
		return -1;
	for (size_t i = 0; i < names.count; i++)
		if (((list->either && system_matches) || matches(&list->event, names.items[i])) &&
		    add_event(list, system, names.items[i]))
			return -1;
	return 0;
}

static int add_events(struct listing *list)
{
	TC_AUTO(tc_strings_free) struct tc_strings systems = { 0 };

	if (!list->event.compiled && !list->given['F'] && !list->given['l'] && !list->given['R'])
		return add_file(list, "available_events");
	if (get_folders(list, "events", &systems))
		return -1;
	for (size_t i = 0; i < systems.count; i++)
		if (add_events_of(list, systems.items[i]))
			return -1;
	return 0;
}

/* Returns how many there are, or -1. */
static ssize_t add_folders(struct listing *list, const char *folder)
{
	TC_AUTO(tc_strings_free) struct tc_strings names = { 0 };

	if (get_folders(list, folder, &names))
		return -1;
	add_lines(list, &names, NULL);
	return (ssize_t)names.count;
}

static int add_systems(struct listing *list)
{
	if (add_folders(list, "events") < 0)
		return -1;
	tc_buf_add_char(&list->text, '\n');
	return 0;
}

static int add_tracers(struct listing *list)
{
	return add_file(list, "available_tracers");
}

static int add_options(struct listing *list)
{
	TC_AUTO(tc_strings_free) struct tc_strings words = { 0 };

	if (tc_setting_options(&list->fs, TC_TOP, &words, &list->cli->err))
		return -1;
	add_lines(list, &words, &list->option);
	return 0;
}

static int add_functions(struct listing *list)
{
	TC_AUTO(tc_strings_free) struct tc_strings all = { 0 }, chosen = { 0 };
	const bool with_parameters = list->given[OPTION_PROTO];
	struct tc_error *err = &list->cli->err;

	if (!list->function.compiled && !with_parameters)
		return add_file(list, TC_ALL_FUNCTIONS);
	if (tc_tracefs_get_lines(&list->fs, TC_TOP, TC_ALL_FUNCTIONS, &all, err))
		return -1;
	for (size_t i = 0; i < all.count; i++) {
		TC_AUTO_FREE char *name = strndup(all.items[i], strcspn(all.items[i], " "));

		if (name && matches(&list->function, name) &&
		    tc_strings_add(&chosen, with_parameters ? all.items[i] : name, err))
			return -1;
	}
	if (with_parameters)
		return tc_add_prototypes(&chosen, &list->text, err);
	add_lines(list, &chosen, NULL);
	return 0;
}

static int add_instances(struct listing *list)
{
	const ssize_t count = add_folders(list, "instances");

	if (!count)
		tc_buf_add_text(&list->text, "No buffer instances defined\n");
	return count < 0 ? -1 : 0;
}

static int add_clocks(struct listing *list)
{
	TC_AUTO_FREE char *clocks =
		tc_tracefs_get(&list->fs, TC_TOP, "trace_clock", &list->cli->err);

	if (!clocks)
		return -1;
	tc_buf_printf(&list->text, "%s%s\n", clocks, strstr(clocks, "x86-tsc") ? " tsc2nsec" : "");
	return 0;
}

static int add_compressors(struct listing *list)
{
	static const enum tc_compression all[] = { TC_COMPRESSION_ZSTD, TC_COMPRESSION_ZLIB };

	tc_buf_add_text(&list->text, "Supported compression algorithms:\n");
	for (size_t i = 0; i < TC_COUNT(all); i++)
		tc_buf_printf(&list->text, "\t%s, %s\n", tc_compression_name(all[i]),
			      tc_compression_version(all[i]));
	return 0;
}

static int add_plugins(struct listing *list)
{
	return tc_plugins_list_files(&list->text, &list->cli->log, &list->cli->err);
}

static int add_plugin_options(struct listing *list)
{
	return tc_plugins_list_options(&list->text, &list->cli->log, &list->cli->err);
}

struct part {
	int id;
	bool needs_kernel;
	int (*add)(struct listing *list);
	const char *title;
};

static const struct part by_request[] = {
	{ 'e', true, add_events },	    { 't', true, add_tracers },
	{ 'o', true, add_options },	    { 'P', false, add_plugins },
	{ 'O', false, add_plugin_options }, { 'f', true, add_functions },
	{ 'B', true, add_instances },	    { 'C', true, add_clocks },
	{ 's', true, add_systems },	    { 'c', false, add_compressors },
};

static const struct part by_default[] = {
	{ 's', true, add_systems, "event systems:\n" },
	{ 'e', true, add_events, "events:\n" },
	{ 't', true, add_tracers, "\ntracers:\n" },
	{ 'o', true, add_options, "\noptions:\n" },
	{ 'c', false, add_compressors, "" },
};

static int add_part(struct listing *list, const struct part *part)
{
	if (part->needs_kernel && !list->fs.path && tc_tracefs_open(&list->fs, &list->cli->err))
		return -1;
	if (part->title)
		tc_buf_add_text(&list->text, part->title);
	return part->add(list);
}

static int parse(struct listing *list)
{
	struct cli *cli = list->cli;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		list->given[id == 'p' ? 't' : id] = true;
		if ((id == 'e' || id == 'o' || id == 'f') && take_pattern(list, id))
			return -1;
	}
	if (list->given[OPTION_DEBUG])
		cli->log.level = TC_LOG_DEBUG;
	list->given['F'] |= list->given[OPTION_FULL];
	if ((list->given['F'] || list->given['l'] || list->given['R']) && !list->given['e'])
		return cli_usage_error(cli, "-F, --full, -l and -R need -e");
	if (list->given[OPTION_PROTO] && !list->given['f'])
		return cli_usage_error(cli, "--proto needs -f");
	return cli_limit_operands(cli, 0);
}

static int run(struct cli *cli)
{
	TC_AUTO(free_listing) struct listing list = { .cli = cli };
	bool requested = false;

	if (parse(&list))
		return -1;
	for (size_t i = 0; i < TC_COUNT(by_request); i++) {
		if (list.given[by_request[i].id] && add_part(&list, &by_request[i]))
			return -1;
		requested |= list.given[by_request[i].id];
	}
	for (size_t i = 0; !requested && i < TC_COUNT(by_default); i++)
		if (add_part(&list, &by_default[i]))
			return -1;
	fputs(tc_buf_text(&list.text), stdout);
	return tc_buf_check(&list.text, &cli->err);
}

const struct cli_command list_command = {
	.name = "list",
	.group = CLI_GROUP_CONTROL,
	.summary = "list the events, tracers, options and functions that there are",
	/* So that getopt leaves a REGEX where it stands. */
	.runs_command = true,
	.options = { options },
	.run = run,
};
