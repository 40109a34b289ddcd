#include "base/metadata.h"
#include "cli.h"
#include "control/print.h"
#include "kernel/events.h"
#include "kernel/journal.h"

enum {
	OPTION_HIST = CLI_LONG_ONLY,
	OPTION_TRIGGER,
	FIRST_FILE, /* from here on, ids follow `files` */
};

static const char *const files[] = {
	"tracing_on",		"current_tracer",	 "buffer_size_kb",
	"buffer_total_size_kb", "buffer_subbuf_size_kb", "buffer_percent",
	"set_ftrace_filter",	"set_ftrace_notrace",	 "set_ftrace_pid",
	"set_graph_function",	"set_graph_notrace",	 "tracing_cpumask",
	"tracing_max_latency",
};

static const struct cli_option options[] = {
	{ 'p', NULL, NULL, "consume the events, and wait for more" },
	{ 's', NULL, NULL, "show the snapshot" },
	{ 'c', NULL, "CPU", "show this CPU only" },
	{ 'B', NULL, "NAME", "show this instance" },
	{ 'f', NULL, NULL, "print the path of the buffer's file first" },
	{ FIRST_FILE, "tracing_on", NULL, "show whether tracing is on" },
	{ FIRST_FILE + 1, "current_tracer", NULL, "show the tracer" },
	{ FIRST_FILE + 2, "buffer_size", NULL, "show the buffer's size for each CPU, in KiB" },
	{ FIRST_FILE + 3, "buffer_total_size", NULL, "show the buffer's whole size" },
	{ FIRST_FILE + 4, "buffer_subbuf_size", NULL, "show the size of the buffer's pages" },
	{ FIRST_FILE + 5, "buffer_percent", NULL, "show how full the buffer is when readers wake" },
	{ FIRST_FILE + 6, "ftrace_filter", NULL, "show the functions that are traced" },
	{ FIRST_FILE + 7, "ftrace_notrace", NULL, "show the functions that are not" },
	{ FIRST_FILE + 8, "ftrace_pid", NULL, "show the tasks whose functions are traced" },
	{ FIRST_FILE + 9, "graph_function", NULL, "show the functions that are graphed" },
	{ FIRST_FILE + 10, "graph_notrace", NULL, "show the functions that are not" },
	{ FIRST_FILE + 11, "cpumask", NULL, "show the mask of traced CPUs" },
	{ FIRST_FILE + 12, "max_latency", NULL, "show the greatest latency seen, in microseconds" },
	{ OPTION_HIST, "hist", "EVENT", "show the event's histograms" },
	{ OPTION_TRIGGER, "trigger", "EVENT", "show the event's triggers" },
	{ 0 },
};

/* A control file to show in place of the buffer. */
struct setting {
	const char *instance, *file, *event;
};

struct request {
	const char *instance;
	const char *buffer; /* NULL: trace */
	uint64_t cpu;
	bool print_path;
	TC_ARRAY(struct setting) settings;
};

static void free_request(struct request *request)
{
	free(request->settings.items);
}

static int take_option(struct cli *cli, struct request *request)
{
	const int id = cli->option->id;
	struct setting *setting;

	switch (id) {
	case 'p':
	case 's':
		if (request->buffer)
			return cli_usage_error(cli, "give only one of -p and -s");
		request->buffer = id == 'p' ? "trace_pipe" : "snapshot";
		return 0;
	case 'c':
		return cli_unsigned(cli, 0, TC_MAX_CPUS - 1, &request->cpu);
	case 'B':
		request->instance = cli->value;
		return 0;
	case 'f':
		request->print_path = true;
		return 0;
	default:
		setting = TC_PUSH(&request->settings);
		if (!setting)
			return tc_fail_memory(&cli->err);
		*setting = (struct setting){
			.instance = request->instance,
			.file = id >= FIRST_FILE ? files[id - FIRST_FILE] : cli->option->name,
			.event = cli->value,
		};
		return 0;
	}
}

static int show_event_file(const struct tc_tracefs *fs, const char *instance,
			   const struct setting *setting, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings events = { 0 };

	if (tc_events_match(fs, setting->event, &events, err))
		return -1;
	if (events.count > 1) {
		tc_error_set(err, EINVAL, "'%s' names %zu events", setting->event, events.count);
		return tc_hint(err, "Name one, as SYSTEM:EVENT.");
	}
	if (print_control_file(fs, instance, tc_event_file(events.items[0], setting->file).name,
			       err))
		return -1;
	putchar('\n');
	return 0;
}

static int show_setting(const struct tc_tracefs *fs, const struct request *request,
			const struct setting *setting, struct tc_error *err)
{
	/* A -B that comes only afterwards counts too. */
	const char *instance = *setting->instance ? setting->instance : request->instance;
	const bool per_cpu = strcmp(setting->file, "buffer_size_kb") == 0;
	TC_AUTO_BUF struct tc_buf file = { 0 };

	if (tc_tracefs_require_instance(fs, instance, err))
		return -1;
	if (setting->event)
		return show_event_file(fs, instance, setting, err);
	if (tc_tracefs_cpu_file(fs, per_cpu ? (int64_t)request->cpu : -1, setting->file, &file,
				err))
		return -1;
	return print_control_file(fs, instance, tc_buf_text(&file), err);
}

static int show_buffer(const struct tc_tracefs *fs, const struct request *request,
		       struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf file = { 0 }, path = { 0 };

	if (tc_tracefs_require_instance(fs, request->instance, err) ||
	    tc_tracefs_cpu_file(fs, (int64_t)request->cpu,
				request->buffer ? request->buffer : "trace", &file, err))
		return -1;
	if (strstr(tc_buf_text(&file), "trace_pipe") &&
	    tc_journal_check_free(fs, request->instance, err))
		return -1;
	tc_tracefs_path(fs, request->instance, tc_buf_text(&file), &path);
	if (request->print_path)
		puts(tc_buf_text(&path));
	return print_control_file(fs, request->instance, tc_buf_text(&file), err);
}

static int run(struct cli *cli)
{
	TC_AUTO(free_request) struct request request = { .instance = TC_TOP, .cpu = UINT64_MAX };
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };

	while (cli_next(cli) != CLI_END)
		if (take_option(cli, &request))
			return -1;
	if (cli_limit_operands(cli, 0) || tc_tracefs_open(&fs, &cli->err))
		return -1;
	for (size_t i = 0; i < request.settings.count; i++)
		if (show_setting(&fs, &request, &request.settings.items[i], &cli->err))
			return -1;
	return request.settings.count ? 0 : show_buffer(&fs, &request, &cli->err);
}

const struct cli_command show_command = {
	.name = "show",
	.group = CLI_GROUP_CONTROL,
	.summary = "print the kernel's buffer as the kernel words it, or one setting",
	.options = { options },
	.run = run,
};
