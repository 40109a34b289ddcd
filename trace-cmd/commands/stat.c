#include "base/text.h"
#include "control/buffers.h"
#include "kernel/events.h"
#include "kernel/setting.h"

static const struct cli_option options[] = {
	{ 'B', NULL, "NAME", "describe this instance, not the top buffer; may be repeated" },
	{ 't', NULL, NULL, "with -B, describe the top buffer too" },
	{ 'o', NULL, NULL, "show the trace options too" },
	{ 0 },
};

/* The description of one buffer. A file that this kernel lacks is simply not described. */
struct description {
	const struct tc_tracefs *fs;
	const char *instance;
	struct tc_strings events; /* all that exist */
	struct tc_buf text;
	struct tc_error ignored;
};

static void free_description(struct description *about)
{
	tc_strings_free(&about->events);
	tc_buf_free(&about->text);
}

static char *get(struct description *about, const char *file)
{
	return tc_tracefs_get(about->fs, about->instance, file, &about->ignored);
}

static bool reads(struct description *about, const char *file, const char *value)
{
	TC_AUTO_FREE char *text = get(about, file);

	return text && strcmp(text, value) == 0;
}

/* TITLE, then BODY, unless that is empty. */
static void add_section(struct description *about, const char *title, const struct tc_buf *body)
{
	if (body->size)
		tc_buf_printf(&about->text, "%s%s", title, tc_buf_text(body));
}

static void add_list(struct description *about, const char *title, const char *indent,
		     const struct tc_strings *items)
{
	TC_AUTO_BUF struct tc_buf body = { 0 };

	for (size_t i = 0; i < items->count; i++)
		if (strcmp(items->items[i], "no pid") != 0)
			tc_buf_printf(&body, "%s%s\n", indent, items->items[i]);
	add_section(about, title, &body);
}

static void add_lines(struct description *about, const char *title, const char *indent,
		      const char *file)
{
	TC_AUTO(tc_strings_free) struct tc_strings lines = { 0 };

	tc_tracefs_get_lines(about->fs, about->instance, file, &lines, &about->ignored);
	add_list(about, title, indent, &lines);
}

/* LABEL and the file's setting, unless that is the USUAL one. */
static void add_unusual(struct description *about, const char *label, const char *file,
			const char *usual)
{
	TC_AUTO_FREE char *value =
		tc_setting_get(about->fs, about->instance, file, &about->ignored);

	if (value && strcmp(value, usual) != 0)
		tc_buf_printf(&about->text, "\n%s%s\n", label, value);
}

static void add_enabled_events(struct description *about)
{
	TC_AUTO(tc_strings_free) struct tc_strings enabled = { 0 };
	TC_AUTO_BUF struct tc_buf systems = { 0 }, singles = { 0 }, system = { 0 };
	bool whole = false;

	tc_events_enabled(about->fs, about->instance, &enabled, &about->ignored);
	tc_buf_add_text(&about->text, "\nEvents:\n");
	if (!enabled.count || reads(about, "events/enable", "1")) {
		tc_buf_printf(&about->text, " All %s\n", enabled.count ? "enabled" : "disabled");
		return;
	}
	for (size_t i = 0; i < enabled.count; i++) {
		char *name = enabled.items[i];
		const char *own_system = strsep(&name, "/");

		if (strcmp(own_system, tc_buf_text(&system)) != 0) {
			system.size = 0;
			tc_buf_add_text(&system, own_system);
			whole = reads(about, tc_event_file(own_system, "enable").name, "1");
			tc_buf_printf(whole ? &systems : &singles, whole ? "   %s\n" : "    %s\n",
				      own_system);
		}
		if (!whole && name)
			tc_buf_printf(&singles, "        %s\n", name);
	}
	add_section(about, " Individual systems:\n", &systems);
	add_section(about, " Individual events:\n", &singles);
}

static void add_event_files(struct description *about, const char *title,
			    const struct tc_strings *events, const char *file)
{
	TC_AUTO_BUF struct tc_buf body = { 0 };

	for (size_t i = 0; i < events->count; i++) {
		const char *event = events->items[i];
		const int system_size = (int)strcspn(event, "/");
		TC_AUTO_FREE char *value = get(about, tc_event_file(event, file).name);

		if (value && *value && *value != '#' && strcmp(value, "none") != 0)
			tc_buf_printf(&body, "  %.*s:%s \"%s\"\n", system_size, event,
				      event + system_size + 1, value);
	}
	add_section(about, title, &body);
}

static void add_events(struct description *about)
{
	TC_AUTO(tc_strings_free) struct tc_strings armed = { 0 };

	tc_strings_add(&armed, "ftrace/print", &about->ignored);
	tc_events_armed(about->fs, about->instance, &armed, &about->ignored);
	add_enabled_events(about);
	add_event_files(about, "\nFilters:\n", &about->events, "filter");
	add_event_files(about, "\nTriggers:\n", &armed, "trigger");
}

static void add_buffer(struct description *about)
{
	TC_AUTO_FREE char *size = get(about, "buffer_size_kb");
	TC_AUTO_BUF struct tc_buf all_cpus = { 0 };

	if (size && !strstr(size, "expanded")) {
		add_lines(about, "\nBuffer size in kilobytes (per cpu):\n", "   ",
			  "buffer_size_kb");
		add_lines(about, "\nBuffer total size in kilobytes:\n", "   ",
			  "buffer_total_size_kb");
	}
	add_unusual(about, "Clock: ", "trace_clock", "local");
	tc_setting_cpu_mask(about->fs, "-1", &all_cpus, &about->ignored);
	add_unusual(about, "CPU mask: ", "tracing_cpumask", tc_buf_text(&all_cpus));
	add_unusual(about, "Max Latency: ", "tracing_max_latency", "0");
}

static void add_state(struct description *about)
{
	TC_AUTO(tc_strings_free) struct tc_strings instances = { 0 };
	uint64_t stack_tracer = 0;

	tc_buf_printf(&about->text, "\nTracing is %s\n\n",
		      reads(about, "tracing_on", "0") ? "disabled" : "enabled");
	tc_tracefs_get_number(about->fs, TC_SYSCTL, "stack_tracer_enabled", &stack_tracer,
			      &about->ignored);
	if (stack_tracer && !*about->instance)
		tc_buf_add_text(&about->text, "Stack tracing is enabled\n\n");
	add_lines(about, "\nError log:\n", "", "error_log");
	tc_tracefs_list_unsorted(about->fs, about->instance, "instances", true, &instances,
				 &about->ignored);
	add_list(about, "\nInstances:\n", " ", &instances);
}

static void describe(struct description *about, bool with_options)
{
	TC_AUTO(tc_strings_free) struct tc_strings trace_options = { 0 };

	if (*about->instance)
		tc_buf_printf(&about->text, "Instance: %s\n", about->instance);
	add_unusual(about, "Tracer: ", "current_tracer", "nop");
	add_events(about);
	add_lines(about, "\nFunction Filter:\n", "   ", "set_ftrace_filter");
	add_lines(about, "\nFunction No Trace:\n", "   ", "set_ftrace_notrace");
	add_lines(about, "\nFunction Graph Filter:\n", "   ", "set_graph_function");
	add_lines(about, "\nFunction Graph No Trace:\n", "   ", "set_graph_notrace");
	add_buffer(about);
	add_lines(about, "\nKprobe events:\n", "   ", "kprobe_events");
	add_lines(about, "\nUprobe events:\n", "   ", "uprobe_events");
	add_lines(about, "\nSynthetic events:\n", "   ", "synthetic_events");
	add_lines(about, "\nFiltered event PIDs:\n", "", "set_event_pid");
	add_lines(about, "\nFiltered function tracer PIDs:\n", "", "set_ftrace_pid");
	if (with_options)
		tc_setting_options(about->fs, about->instance, &trace_options, &about->ignored);
	add_list(about, "\nOptions:\n", "   ", &trace_options);
	add_state(about);
}

static int run(struct cli *cli)
{
	TC_AUTO(tc_buffer_choice_free) struct tc_buffer_choice choice = { 0 };
	TC_AUTO(tc_strings_free) struct tc_strings buffers = { 0 };
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	TC_AUTO(free_description) struct description about = { .fs = &fs };
	bool with_options = false;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		if (id == 'o')
			with_options = true;
		else if (buffer_choice_option(cli, &choice))
			return -1;
	}
	if (cli_limit_operands(cli, 0) || tc_tracefs_open(&fs, &cli->err) ||
	    tc_buffers_choose(&fs, &choice, &buffers, &cli->err) ||
	    tc_events_all(&fs, &about.events, &cli->err))
		return -1;
	for (size_t i = 0; i < buffers.count; i++) {
		tc_buf_add_text(&about.text, i ? "---------------\n" : "");
		about.instance = buffers.items[i];
		describe(&about, with_options);
	}
	tc_make_printable(&about.text);
	fputs(tc_buf_text(&about.text), stdout);
	return tc_buf_check(&about.text, &cli->err);
}

const struct cli_command stat_command = {
	.name = "stat",
	.group = CLI_GROUP_CONTROL,
	.summary = "describe what tracing is set up",
	.options = { options },
	.run = run,
};
