#include <limits.h>

#include "cli.h"
#include "probe/change.h"
#include "probe/show.h"
#include "probe_events/file.h"
#include "probe_events/filter.h"

enum {
	OPTION_LOAD = CLI_LONG_ONLY,
	OPTION_UNLOAD,
	OPTION_EXTERNS,
	OPTION_RANGE,
	OPTION_FILTER,
	OPTION_NO_INLINES,
	OPTION_MAX_PROBES,
	OPTION_TARGET_NS,
	OPTION_SYMFS,
	OPTION_DEMANGLE,
	OPTION_NO_DEMANGLE,
};

static const struct cli_option options[] = {
	{ 'a', "add", "PROBE", "add a probe event" },
	{ 'd', "del", "EVENTS", "delete the probe events that match [GROUP:]EVENT" },
	{ 'l', "list", "[FILTER]", "list the probe events" },
	{ 'L', "line", "LINES", "show source, with numbers on the lines that can be probed" },
	{ 'V', "vars", "POINT", "list the variables that can be recorded there" },
	{ 'F', "funcs", "[FILTER]", "list the functions" },
	{ 'D', "definition", "PROBE", "print the kernel's definition, as a probe file" },
	{ OPTION_LOAD, "load", "PATH",
	  "add the probes of a file, or of each *.probes in a folder" },
	{ OPTION_UNLOAD, "unload", "PATH", "delete the probes that --load added" },
	{ 'k', "vmlinux", "FILE", "the kernel, with debug information" },
	{ 'm', "module", "NAME|FILE", "probe a kernel module" },
	{ 'x', "exec", "FILE", "probe a program or a library" },
	{ 's', "source", "DIR", "the top folder of the sources" },
	{ OPTION_SYMFS, "symfs", "DIR", "look for debug files under DIR, not under /" },
	{ OPTION_TARGET_NS, "target-ns", "PID", "find the file of -x as that process sees it" },
	{ 'f', "force", NULL, "if a name is taken, number the new event; with --load, replace" },
	{ 'n', "dry-run", NULL, "say what would be added or deleted, and change nothing" },
	{ OPTION_NO_INLINES, "no-inlines", NULL, "leave out inlined copies" },
	{ OPTION_MAX_PROBES, "max-probes", "N", "the most places of one probe (128)" },
	{ OPTION_EXTERNS, "externs", NULL, "with -V, list global variables too" },
	{ OPTION_RANGE, "range", NULL, "with -V, show where each variable has a value" },
	{ OPTION_FILTER, "filter", "FILTER", "with -V or -F, list only the names that match" },
	{ OPTION_DEMANGLE, "demangle", NULL, "with -F, show C++ names as written (the default)" },
	{ OPTION_NO_DEMANGLE, "no-demangle", NULL, "with -F, show them as the linker sees them" },
	{ 'q', "quiet", NULL, "say nothing but errors" },
	{ 'v', NULL, NULL, "say which files are read, and why alternatives fail" },
	{ 0 },
};

struct request {
	const struct cli_option *action;
	struct tc_strings items; /* what the action is done for */
	struct tc_probe_targets targets;
	struct probing_view view;
	struct probing_change change;
};

static void free_request(struct request *request)
{
	tc_strings_free(&request->items);
	tc_strings_free(&request->change.probes);
	tc_strings_free(&request->change.removals);
	tc_probe_targets_free(&request->targets);
}

static bool changes_events(int action)
{
	return action == 'a' || action == 'd';
}

static int take_action(struct cli *cli, struct request *request)
{
	const struct cli_option *before = request->action;
	const int id = cli->option->id;

	if (before && before->id != id && !(changes_events(before->id) && changes_events(id)))
		return cli_usage_error(cli, "--%s and --%s cannot be used together", before->name,
				       cli->option->name);
	request->action = cli->option;
	if (!cli->value)
		return 0;
	return tc_strings_add(id == 'a'	  ? &request->change.probes
			      : id == 'd' ? &request->change.removals
					  : &request->items,
			      cli->value, &cli->err);
}

static int take_option(struct cli *cli, int id, struct request *request)
{
	struct tc_probe_options *settings = &request->targets.options;
	uint64_t number;

	switch (id) {
	case 'k':
		settings->subject.vmlinux = cli->value;
		return 0;
	case 'm':
		settings->subject.module = cli->value;
		return 0;
	case 'x':
		settings->subject.program = cli->value;
		return 0;
	case 's':
		settings->source_folder = cli->value;
		return 0;
	case OPTION_SYMFS:
		settings->debug_root = cli->value;
		return 0;
	case OPTION_TARGET_NS:
	case OPTION_MAX_PROBES:
		if (cli_unsigned(cli, 1, INT_MAX, &number))
			return -1;
		if (id == OPTION_TARGET_NS)
			settings->namespace_of = (pid_t)number;
		else
			settings->max_places = (size_t)number;
		return 0;
	case OPTION_NO_INLINES:
		settings->no_inlines = true;
		return 0;
	case 'f':
		request->change.force = true;
		return 0;
	case 'n':
		request->change.dry_run = true;
		return 0;
	case 'q':
	case 'v':
		request->change.quiet = id == 'q';
		cli->log.level = id == 'q' ? TC_LOG_ERROR : TC_LOG_INFO;
		return 0;
	case OPTION_EXTERNS:
		request->view.externs = true;
		return 0;
	case OPTION_RANGE:
		request->view.ranges = true;
		return 0;
	case OPTION_FILTER:
		request->view.filter = cli->value;
		return 0;
	case OPTION_DEMANGLE:
	case OPTION_NO_DEMANGLE:
		request->view.mangled = id == OPTION_NO_DEMANGLE;
		return 0;
	default:
		return take_action(cli, request);
	}
}

/* The words of one probe need no quotes, and may start with the path of what it is in. */
static int take_probe_operands(struct cli *cli, struct request *request, int action)
{
	struct tc_probe_subject *subject = &request->targets.options.subject;
	TC_AUTO_BUF struct tc_buf text = { 0 };
	int first = 0;

	if (cli->operands[0][0] == '/' && !strpbrk(cli->operands[0], ":; ") && !subject->program &&
	    !subject->module) {
		const char *path = cli->operands[first++];

		*(strstr(basename(path), ".ko") ? &subject->module : &subject->program) = path;
	}
	if (first == cli->operand_count)
		return 0;
	if (action == 'l' || action == 'F') {
		request->view.filter = cli->operands[first];
		return cli_limit_operands(cli, first + 1);
	}
	if (request->action && action != 'd') {
		cli_limit_operands(cli, first);
		return tc_hint(&cli->err, "Put quotes around the whole value of --%s.",
			       request->action->name);
	}
	for (int i = first; i < cli->operand_count; i++)
		tc_buf_printf(&text, "%s%s", i > first ? " " : "", cli->operands[i]);
	return tc_strings_add(&request->change.probes, tc_buf_text(&text), &cli->err);
}

static int take_operands(struct cli *cli, struct request *request, int action)
{
	if (action != OPTION_LOAD && action != OPTION_UNLOAD)
		return cli->operand_count ? take_probe_operands(cli, request, action) : 0;
	for (int i = 0; i < cli->operand_count; i++)
		if (tc_strings_add(&request->items, cli->operands[i], &cli->err))
			return -1;
	return 0;
}

static int check_request(struct cli *cli, struct request *request, int action)
{
	const struct tc_probe_options *settings = &request->targets.options;

	if ((action == 'l' || action == 'F') && request->items.count)
		request->view.filter = request->items.items[request->items.count - 1];
	if (!request->action && !request->change.probes.count)
		return cli_usage_error(cli,
				       "probe needs a probe to add, or one of -d, -l, -L, -V, -F, "
				       "-D and --load");
	if (settings->subject.program && settings->subject.module)
		return cli_usage_error(cli, "-x and -m cannot be used together");
	for (size_t i = 0; i < request->change.removals.count; i++)
		if (tc_name_filter_check(request->change.removals.items[i], &cli->err))
			return -1;
	return request->view.filter ? tc_name_filter_check(request->view.filter, &cli->err) : 0;
}

static int print_definitions(struct request *request, struct tc_error *err)
{
	TC_AUTO_BATCH struct tc_probe_batch batch = { 0 };
	TC_AUTO_BUF struct tc_buf text = { 0 };

	for (size_t i = 0; i < request->items.count; i++)
		if (tc_probe_batch_add(&batch, &request->targets, request->items.items[i], err))
			return -1;
	if (tc_probe_file_write(&batch, &text, request->targets.options.log, err))
		return -1;
	text.size--; /* the last newline */
	probing_print(stdout, "%s", tc_buf_text(&text));
	return 0;
}

/* A file that fails does not keep the others from being loaded. */
static int for_each_file(struct cli *cli, struct request *request, int action)
{
	TC_AUTO(tc_strings_free) struct tc_strings files = { 0 };
	int status = 0;

	for (size_t i = 0; i < request->items.count; i++)
		if (tc_probe_file_list(request->items.items[i], &files, &cli->err))
			return -1;
	if (!files.count)
		tc_warn(&cli->log, "%s has no file whose name ends in " TC_PROBE_FILE_SUFFIX,
			request->items.items[0]);
	for (size_t i = 0; i < files.count; i++)
		if ((action == OPTION_LOAD ? probing_load_file : probing_unload_file)(
			    &request->targets, &request->change, files.items[i], &cli->err))
			status = cli_report(&cli->err);
	return status;
}

static int act(struct cli *cli, struct request *request, int action)
{
	struct tc_probe_targets *targets = &request->targets;
	struct tc_error *err = &cli->err;

	targets->options.for_this_kernel = action >= CLI_LONG_ONLY || strchr("adl", action);
	if (changes_events(action))
		return probing_change_events(targets, &request->change, err);
	if (action == OPTION_LOAD || action == OPTION_UNLOAD)
		return for_each_file(cli, request, action);
	if (action == 'l')
		return probing_show_events(targets, request->view.filter, err);
	if (action == 'F')
		return probing_show_functions(targets, &request->view, err);
	if (action == 'D')
		return print_definitions(request, err);
	for (size_t i = 0; i < request->items.count; i++)
		if (action == 'L' ? probing_show_lines(targets, request->items.items[i], err)
				  : probing_show_variables(targets, request->items.items[i],
							   &request->view, err))
			return -1;
	return 0;
}

static int run(struct cli *cli)
{
	TC_AUTO(free_request) struct request request = { .targets.options.log = &cli->log };
	int action;

	for (int id; (id = cli_next(cli)) != CLI_END;)
		if (take_option(cli, id, &request))
			return -1;
	action = request.action ? request.action->id : 'a';
	if (take_operands(cli, &request, action) || check_request(cli, &request, action))
		return -1;
	return act(cli, &request, action);
}

const struct cli_command probe_command = {
	.name = "probe",
	.group = CLI_GROUP_CONTROL,
	.summary = "define events on any function or source line",
	.operands = "[PROBE]",
	.options = { options, cli_verbose_options },
	.run = run,
};
