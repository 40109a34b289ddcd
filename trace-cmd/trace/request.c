#include "trace/request.h"

#include <strings.h>

#include "base/text.h"

enum {
	OPTION_FILTER_PIDS = CLI_LONG_ONLY,
	OPTION_NO_INHERIT,
	OPTION_EXPR,
	OPTION_FILTER,
	OPTION_SYSCALLS,
	OPTION_NO_SYSCALLS,
	OPTION_SCHED,
	OPTION_STRING_SIZE,
	OPTION_DURATION,
	OPTION_FAILURE,
	OPTION_MAX_EVENTS,
	OPTION_COMM,
	OPTION_NO_COMM,
	OPTION_SHOW_CPU,
	OPTION_ERRNO_SUMMARY,
	OPTION_SUMMARY_MODE,
	OPTION_TOOL_STATS,
	OPTION_ARCH,
	OPTION_LIBTRACEEVENT_PRINT,
	OPTION_MODE,
	OPTION_VIRT,
	OPTION_NO_TIMEOUT,
};

#define MOST_BUFFER_BYTES (4 * TC_GIB)
#define LEAST_BUFFER_KB 8

const struct cli_option trace_target_options[] = {
	{ 'a', "all-cpus", NULL, "trace every task" },
	{ 'p', "pid", "PIDS", "trace these processes" },
	{ 't', "tid", "TIDS", "trace these threads" },
	{ 'u', "uid", "USER", "trace this user's processes" },
	{ 'G', "cgroup", "CGROUP", "trace the processes in this cgroup and below it" },
	{ OPTION_FILTER_PIDS, "filter-pids", "PIDS", "leave out these processes" },
	{ OPTION_NO_INHERIT, "no-inherit", NULL, "do not follow new threads and children" },
	{ 'D', "delay", "MS", "show nothing of the first so many milliseconds" },
	{ 'm', "mmap-pages", "SIZE",
	  "each CPU's buffer: pages, or a size that ends in B, K, M or G" },
	{ OPTION_FILTER, "filter", "FILTER", "a kernel filter for the events of the latest -e" },
	{ 0 },
};

const struct cli_option trace_event_options[] = {
	{ 'e', "event", "LIST",
	  "calls, %CLASS or SYSTEM:EVENT; globs work, and ! leaves calls out" },
	{ OPTION_EXPR, "expr", "LIST", "the same as -e" },
	{ 'C', "cpu", "CPUS", "only what starts on these CPUs, as in 0,2-3" },
	{ 'F', "pf", "[KIND]", "page faults too: maj (the default), min or all" },
	{ OPTION_SYSCALLS, "syscalls", NULL, "system calls, even if -e names only other events" },
	{ OPTION_NO_SYSCALLS, "no-syscalls", NULL, "no system calls" },
	{ OPTION_SCHED, "sched", NULL, "add each thread's running time to the summary" },
	{ OPTION_STRING_SIZE, "string-size", "N",
	  "bytes of each buffer and argument: 32, but 0 with record" },
	{ 0 },
};

const struct cli_option trace_display_options[] = {
	{ OPTION_DURATION, "duration", "MS", "only calls that took at least so long" },
	{ OPTION_FAILURE, "failure", NULL, "only calls that failed" },
	{ OPTION_MAX_EVENTS, "max-events", "N", "stop after so many lines" },
	{ 'T', "time", NULL, "show the clock's time, not the time since the first line" },
	{ OPTION_COMM, "comm", NULL, "show tasks' names (the default)" },
	{ OPTION_NO_COMM, "no-comm", NULL, "show only tasks' ids" },
	{ OPTION_SHOW_CPU, "show-cpu", NULL, "start each line with its CPU" },
	{ 'v', NULL, NULL, "add the full addresses to each page fault" },
	{ 's', "summary", NULL, "show only a summary" },
	{ 'S', "with-summary", NULL, "show the lines and then a summary" },
	{ OPTION_ERRNO_SUMMARY, "errno-summary", NULL, "count each error in the summary" },
	{ OPTION_SUMMARY_MODE, "summary-mode", "MODE", "thread (the default) or total" },
	{ OPTION_TOOL_STATS, "tool_stats", NULL, "count the paths from the trace and from /proc" },
	{ OPTION_ARCH, "arch", "MACHINE", "the traced architecture, if the file does not name it" },
	{ OPTION_LIBTRACEEVENT_PRINT, "libtraceevent_print", NULL,
	  "print other events as the kernel does (the default)" },
	{ 0 },
};

const struct cli_option trace_file_options[] = {
	{ 'i', "input", "FILE", "replay a trace file" },
	{ 'o', "output", "FILE", "write the text (- is standard output), or the recording, here" },
	{ OPTION_MODE, "mode", "MODE", "give the recording this mode, in octal, instead of 0600" },
	{ 'f', "force", NULL, "read the file whoever owns it (the default)" },
	{ 0 },
};

/* Not the table of `record`, since -t has another meaning here. */
const struct cli_option trace_remote_options[] = {
	{ 'N', NULL, "HOST:PORT", "send the recording to 'trace-cmd listen' there" },
	{ 'V', NULL, "CID:PORT", "like -N, over vsock" },
	{ OPTION_VIRT, "virt", NULL, "in a guest, send it to 'trace-cmd virt-server' on the host" },
	{ OPTION_NO_TIMEOUT, "notimeout", NULL, "wait for the other machine without a time limit" },
	{ 0 },
};

struct parser {
	struct trace_request *request;
	/* The latest option of each of these kinds. */
	const struct cli_option *of_targets, *of_display, *of_recording;
	struct stacks_request stacks;
	size_t events_before_latest;
	bool calls_asked, lines_asked;
};

static int take_pids(struct cli *cli, struct tc_pids *pids)
{
	TC_AUTO_FREE char *copy = strdup(cli->value);
	const size_t before = pids->count;
	char *rest = NULL;
	uint64_t pid;

	if (!copy)
		return tc_fail_memory(&cli->err);
	/* pgrep and pidof separate them with white space. */
	for (char *word = copy; (word = strtok_r(word, ", \t\r\n", &rest)); word = NULL) {
		if (!tc_parse_unsigned(word, 10, &pid) || !pid || pid > INT32_MAX)
			return cli_bad_value(cli, "ids separated by commas");
		if (tc_pids_add(pids, (pid_t)pid, &cli->err))
			return -1;
	}
	return pids->count > before ? 0 : cli_bad_value(cli, "at least one id");
}

static int take_buffer_size(struct cli *cli, uint64_t *kilobytes)
{
	uint64_t bytes;

	if (cli_size(cli, (uint64_t)getpagesize(), 1, MOST_BUFFER_BYTES, &bytes))
		return -1;
	*kilobytes = TC_MAX(bytes / TC_KIB, LEAST_BUFFER_KB);
	return 0;
}

static int take_filter(struct parser *parser)
{
	struct trace_request *request = parser->request;
	const size_t past = request->traced.view.selection.events.count;
	struct cli *cli = request->cli;
	struct tc_event_list_filter *filter;

	if (past == parser->events_before_latest)
		return cli_usage_error(cli, "--filter follows an -e that names a SYSTEM:EVENT");
	filter = TC_PUSH(&request->traced.filters);
	if (!filter)
		return tc_fail_memory(&cli->err);
	*filter = (struct tc_event_list_filter){ parser->events_before_latest, past, cli->value };
	return 0;
}

static int take_target_option(struct parser *parser, int id)
{
	struct trace_request *request = parser->request;
	struct tc_targets *targets = &request->traced.targets;
	struct cli *cli = request->cli;

	parser->of_targets = cli->option;
	targets->everyone |= id == 'a';
	targets->no_inherit |= id == OPTION_NO_INHERIT;
	switch (id) {
	case 'p':
		return take_pids(cli, &targets->processes);
	case 't':
		return take_pids(cli, &targets->threads);
	case OPTION_FILTER_PIDS:
		return take_pids(cli, &targets->left_out);
	case 'u':
		return tc_targets_add_user(targets, cli->value, &cli->err);
	case 'G':
		return tc_targets_add_cgroup(targets, cli->value, &cli->err);
	case 'D':
		return cli_duration(cli, TC_NS_PER_MS, 0, INT64_MAX, &request->traced.delay_ns);
	case 'm':
		return take_buffer_size(cli, &request->traced.buffer_kb);
	case OPTION_FILTER:
		return take_filter(parser);
	default:
		return 0;
	}
}

static unsigned fault_kinds(const char *word)
{
	if (strcasecmp(word, "all") == 0)
		return TC_MAJOR_FAULTS | TC_MINOR_FAULTS;
	if (strcasecmp(word, "maj") == 0)
		return TC_MAJOR_FAULTS;
	return strcasecmp(word, "min") == 0 ? TC_MINOR_FAULTS : 0;
}

/* The kind may be joined to the option, or be the next word. */
static int take_faults(struct cli *cli, unsigned *faults)
{
	unsigned kinds;

	if (!cli->value && optind < cli->argc && fault_kinds(cli->argv[optind]))
		cli->value = cli->argv[optind++];
	kinds = cli->value ? fault_kinds(cli->value + (*cli->value == '=')) : TC_MAJOR_FAULTS;
	*faults |= kinds;
	return kinds ? 0 : cli_bad_value(cli, "maj, min or all");
}

static int take_string_size(struct cli *cli, struct tc_view_options *view)
{
	uint64_t size;

	if (cli_unsigned(cli, 0, TC_MOST_STRING_SIZE, &size))
		return -1;
	view->limits_strings = true;
	view->string_size = size;
	return 0;
}

static int take_event_option(struct parser *parser, int id)
{
	struct trace_request *request = parser->request;
	struct tc_view_options *view = &request->traced.view;
	struct cli *cli = request->cli;

	switch (id) {
	case 'e':
	case OPTION_EXPR:
		parser->events_before_latest = view->selection.events.count;
		if (tc_call_selection_add(&view->selection, cli->value, &cli->err))
			return -1;
		return tc_strings_add(&request->traced.call_lists, cli->value, &cli->err);
	case 'C':
		if (tc_call_selection_add_cpus(&view->selection, cli->value, &cli->err))
			return -1;
		return tc_strings_add(&request->traced.cpu_lists, cli->value, &cli->err);
	case 'F':
		return take_faults(cli, &view->faults);
	case OPTION_STRING_SIZE:
		return take_string_size(cli, view);
	case OPTION_SCHED:
		view->runtime = true;
		return 0;
	default:
		parser->calls_asked = id == OPTION_SYSCALLS;
		view->no_calls = !parser->calls_asked;
		return 0;
	}
}

static int take_display_option(struct parser *parser, int id)
{
	struct tc_view_options *view = &parser->request->traced.view;
	struct cli *cli = parser->request->cli;

	parser->of_display = cli->option;
	parser->lines_asked |= id == 'S';
	view->only_failures |= id == OPTION_FAILURE;
	view->full_time |= id == 'T';
	view->show_cpu |= id == OPTION_SHOW_CPU;
	view->full_addresses |= id == 'v';
	view->statistics |= id == OPTION_TOOL_STATS;
	view->summary_by_errno |= id == OPTION_ERRNO_SUMMARY;
	view->summary |=
		id == 's' || id == 'S' || id == OPTION_ERRNO_SUMMARY || id == OPTION_SUMMARY_MODE;
	switch (id) {
	case OPTION_DURATION:
		return cli_duration(cli, TC_NS_PER_MS, 0, INT64_MAX, &view->least_duration);
	case OPTION_MAX_EVENTS:
		return cli_unsigned(cli, 1, INT64_MAX, &view->max_lines);
	case OPTION_COMM:
	case OPTION_NO_COMM:
		view->no_comm = id == OPTION_NO_COMM;
		return 0;
	case OPTION_SUMMARY_MODE:
		view->summary_of_all = strcasecmp(cli->value, "total") == 0;
		return view->summary_of_all || strcasecmp(cli->value, "thread") == 0
			       ? 0
			       : cli_bad_value(cli, "thread or total");
	case OPTION_ARCH:
		view->abi = tc_abi_of_machine(cli->value);
		return view->abi ? 0
				 : cli_bad_value(
					   cli,
					   "x86_64, i386, aarch64, arm, ppc64le, riscv64 or s390x");
	default:
		return 0;
	}
}

static int take_recording_option(struct parser *parser, int id)
{
	struct trace_request *request = parser->request;
	struct cli *cli = request->cli;

	parser->of_recording = cli->option;
	if (id == OPTION_MODE)
		return cli_mode(cli, &request->mode);
	request->remote.virt |= id == OPTION_VIRT;
	request->remote.no_timeout |= id == OPTION_NO_TIMEOUT;
	if (remote_take_option(cli, id, &request->remote) < 0)
		return -1;
	return flight_take_option(cli, id, &request->flight) < 0 ? -1 : 0;
}

static bool is_in(const struct cli_option *table, int id)
{
	while (table->id && table->id != id)
		table++;
	return table->id != 0;
}

static int take_option(struct parser *parser, int id)
{
	struct trace_request *request = parser->request;

	if (is_in(stacks_unwinding_options, id))
		return stacks_take_option(request->cli, id, &parser->stacks) < 0 ? -1 : 0;
	if (is_in(trace_target_options, id))
		return take_target_option(parser, id);
	if (is_in(trace_event_options, id))
		return take_event_option(parser, id);
	if (is_in(trace_display_options, id))
		return take_display_option(parser, id);
	if (id == OPTION_MODE || !is_in(trace_file_options, id))
		return take_recording_option(parser, id);
	if (id != 'f')
		*(id == 'i' ? &request->input : &request->output) = request->cli->value;
	return 0;
}

static int refuse(struct cli *cli, const struct cli_option *option, const char *why)
{
	if (option->id < CLI_LONG_ONLY)
		return cli_usage_error(cli, "-%c %s", option->id, why);
	return cli_usage_error(cli, "--%s %s", option->name, why);
}

static int check(const struct parser *parser)
{
	const struct trace_request *request = parser->request;
	const struct tc_view_options *view = &request->traced.view;
	struct cli *cli = request->cli;

	if (request->input && (request->record || request->traced.command))
		return cli_usage_error(cli, "-i replays a file, so '%s' has no place",
				       request->record ? "record" : request->traced.command[0]);
	if (request->input && parser->of_targets)
		return refuse(cli, parser->of_targets, "is for tracing, and has no effect with -i");
	if (request->input && parser->stacks.call_graph)
		return cli_usage_error(
			cli, "--call-graph is for tracing: -i shows the stacks that the file has");
	if (!request->record && parser->of_recording)
		return refuse(cli, parser->of_recording, "is only for 'trace record'");
	if (request->record && parser->of_display)
		return refuse(cli, parser->of_display,
			      "shapes the text, so give it to 'trace -i' after the recording");
	if (request->traced.targets.everyone && tc_targets_are_named(&request->traced.targets))
		return cli_usage_error(cli,
				       "-a traces every task, so it excludes -p, -t, -u and -G");
	if (view->no_calls && view->selection.names_calls)
		return cli_usage_error(cli, "-e names system calls, but --no-syscalls hides them");
	if (view->no_calls && !view->faults && !view->selection.events.count && !view->runtime &&
	    !request->input)
		return cli_usage_error(cli, "--no-syscalls leaves nothing to trace: add -F or -e");
	return flight_check(cli, &request->flight, &request->remote);
}

/* After "--", even a program named "record" is the command. */
static bool stands_at_record(const struct cli *cli)
{
	return cli->operand_count && strcmp(cli->operands[0], "record") == 0 &&
	       strcmp(cli->operands[-1], "--") != 0;
}

int trace_request_parse(struct trace_request *request)
{
	struct parser parser = { .request = request };
	struct tc_view_options *view = &request->traced.view;
	struct cli *cli = request->cli;

	for (int id;
	     (id = cli_next(cli)) != CLI_END || (!request->record && stands_at_record(cli));) {
		if (id == CLI_END) {
			request->record = true;
			optind++;
		} else if (take_option(&parser, id)) {
			return -1;
		}
	}
	request->traced.command = cli->operand_count ? cli->operands : NULL;
	request->traced.arguments = cli->argv;
	request->traced.is_live = !request->record;
	if (check(&parser))
		return -1;
	view->no_calls |=
		view->selection.events.count && !view->selection.names_calls && !parser.calls_asked;
	request->traced.stacks = parser.stacks.plan;
	view->max_stack = parser.stacks.plan.depth;
	if (parser.stacks.call_graph && !view->max_stack)
		request->traced.stacks.depth = TC_MOST_STACK_DEPTH;
	view->no_lines = view->summary && !parser.lines_asked;
	view->summary |= view->runtime;
	request->traced.targets.everyone |=
		!request->traced.command && !tc_targets_are_named(&request->traced.targets);
	return 0;
}
