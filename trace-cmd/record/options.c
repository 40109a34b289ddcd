#include "record/options.h"

#include <ctype.h>
#include <limits.h>

#include "base/text.h"
#include "record/ignored_options.h"

#define MOST_BUFFER_BYTES (UINT64_C(1) << 50)
#define LONGEST_SLEEP_NS (3600 * TC_NS_PER_SECOND)
#define MOST_PRIORITY 99
#define TSC_CLOCK "x86-tsc"

enum {
	OPTION_PROBE = RECORDING_NOSPLICE + 1,
	OPTION_FOR,
	OPTION_MODULE,
	OPTION_FUNC_STACK,
	OPTION_MAX_GRAPH_DEPTH,
	OPTION_SUBBUF_SIZE,
	OPTION_CMDLINES_SIZE,
	OPTION_USER,
	OPTION_CGROUP,
	OPTION_POLL,
	OPTION_NO_FILTER,
	OPTION_TEMP,
	OPTION_MODE,
	OPTION_FILE_VERSION,
	OPTION_COMPRESSION,
	OPTION_DATE,
	OPTION_TS_OFFSET,
	OPTION_TSC2NSEC,
	OPTION_PROC_MAP,
	OPTION_PROFILE,
	OPTION_BY_COMM,
	OPTION_STDERR,
};

const struct cli_option recording_tracing_options[] = {
	{ 'e', NULL, "EVENT",
	  "enable SYSTEM:EVENT, a system, an event or all; globs and lists (a,b) work" },
	{ OPTION_FOR, "for", "WHAT",
	  "enable the events that explain needs for latency, kvm, io or locks" },
	{ OPTION_PROBE, "probe", "PROBE",
	  "make a probe, or those of a probe file, and enable it as -e does" },
	{ 'f', NULL, "FILTER", "keep only the matching events of the latest -e" },
	{ 'R', NULL, "TRIGGER", "give the latest -e a trigger" },
	{ 'v', NULL, NULL, "later -e options disable, until the next -B" },
	{ 'i', NULL, NULL, "pass over events that this kernel lacks" },
	{ 'B', NULL, "NAME", "later options are for this buffer instance" },
	{ 'p', NULL, "TRACER", "use a tracer, such as function or function_graph" },
	{ 'l', NULL, "FUNCTION", "trace only these functions" },
	{ 'n', NULL, "FUNCTION", "do not trace these functions" },
	{ 'g', NULL, "FUNCTION", "graph only what these functions call" },
	{ OPTION_MODULE, "module", "MODULE", "later -l, -n and -g are within this module" },
	{ OPTION_FUNC_STACK, "func-stack", NULL, "add a stack trace to each function; needs -l" },
	{ OPTION_MAX_GRAPH_DEPTH, "max-graph-depth", "N", "graph only N levels of calls" },
	{ 'd', NULL, NULL, "keep latency tracers from tracing functions" },
	{ 'D', NULL, NULL, "as -d, and turn function tracing off for the whole kernel" },
	{ 'F', NULL, NULL, "trace only the command" },
	{ 'P', NULL, "PID[,PID]", "trace only these tasks" },
	{ 'c', NULL, NULL, "with -F or -P, trace their threads and descendants too" },
	{ OPTION_CGROUP, "cgroup", "NAME", "trace only the processes in this cgroup and below it" },
	{ 'O', NULL, "OPTION", "set a trace option; noOPTION clears it" },
	{ 'T', NULL, NULL, "add a stack trace to each event" },
	{ 'C', NULL, "CLOCK", "use this trace clock" },
	{ 'b', NULL, "KB", "size of the ring buffer for each CPU (or 10M, 1G)" },
	{ OPTION_SUBBUF_SIZE, "subbuf-size", "KB", "size of the ring buffer's pages" },
	{ 'M', NULL, "MASK", "trace only the CPUs of this hexadecimal mask; -1 is all" },
	{ OPTION_CMDLINES_SIZE, "cmdlines-size", "N", "how many task names the kernel remembers" },
	{ OPTION_USER, "user", "NAME", "run the command as this user" },
	{ 'q', "quiet", NULL, "print only errors" },
	{ RECORDING_DEBUG, "debug", NULL, "show each change to the kernel" },
	{ 0 },
};

const struct cli_option recording_keep_options[] = {
	{ 'k', NULL, NULL, "leave the settings in place at the end" },
	{ 'K', NULL, NULL, "as -k, and keep what is set up and buffered at the start" },
	{ 0 },
};

const struct cli_option recording_reader_options[] = {
	{ 's', NULL, "USEC", "sleep this long between reads" },
	{ 'r', NULL, "PRIORITY", "run the recorders at this real-time priority" },
	{ OPTION_POLL, "poll", NULL, "recorders never wait in the kernel" },
	{ RECORDING_NOSPLICE, "nosplice", NULL, "copy pages with read and write" },
	{ OPTION_NO_FILTER, "no-filter", NULL, "let the recorders appear in the trace" },
	{ 0 },
};

const struct cli_option recording_file_options[] = {
	{ 'o', NULL, "FILE", "write FILE instead of trace.dat" },
	{ OPTION_MODE, "mode", "MODE", "give the file this mode, in octal, instead of 0600" },
	{ OPTION_TEMP, "temp", "DIR", "keep the pages in DIR until the file is finished" },
	{ OPTION_FILE_VERSION, "file-version", "N", "write version 6 or 7 (the default)" },
	{ OPTION_COMPRESSION, "compression", "NAME", "zstd, zlib, none or any (the default)" },
	{ 0 },
};

const struct cli_option recording_time_options[] = {
	{ OPTION_DATE, "date", NULL, "make times read as wall-clock time" },
	{ OPTION_TS_OFFSET, "ts-offset", "N", "have readers add N to every time" },
	{ OPTION_TSC2NSEC, "tsc2nsec", NULL, "use the TSC, and store how to read it as time" },
	{ 0 },
};

const struct cli_option recording_metadata_options[] = {
	{ 'a', NULL, NULL, "store the formats of all events, not only the enabled ones" },
	{ OPTION_PROC_MAP, "proc-map", NULL, "store the memory maps of the traced tasks" },
	{ 0 },
};

const struct cli_option recording_profile_event_options[] = {
	{ OPTION_PROFILE, "profile", NULL, "enable the events that a profile needs" },
	{ 'S', NULL, NULL, "profile only the events that are named" },
	{ 'H', NULL, "HOOK", "time a pair of events: START,FIELD[,PID]/END,FIELD[,FLAGS]" },
	{ 0 },
};

const struct cli_option recording_profile_output_options[] = {
	{ 'G', NULL, NULL, "count interrupts for the machine, not for each task" },
	{ OPTION_BY_COMM, "by-comm", NULL, "merge the tasks that have one name" },
	{ OPTION_STDERR, "stderr", NULL, "print to stderr, leaving stdout to the command" },
	{ 0 },
};

/* Filters and triggers may come from a file, by "$(cat FILE)", with its line ends. */
static int add_to_event(struct cli *cli, struct tc_instance_plan *instance)
{
	const int id = cli->option->id;
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_event_plan *event;

	if (!instance->events.count)
		return cli_usage_error(cli, "-%c must come after the -e that it is for", id);
	event = &instance->events.items[instance->events.count - 1];
	for (const char *at = cli->value; *at; at++)
		if (text.size || !isspace((unsigned char)*at))
			tc_buf_add(&text, *at == '\r' || *at == '\n' ? " " : at, 1);
	while (text.size && isspace((unsigned char)text.data[text.size - 1]))
		text.size--;
	if (!text.size)
		return cli_bad_value(cli, id == 'f' ? "a filter" : "a trigger");
	return tc_strings_add(id == 'f' ? &event->filters : &event->triggers, tc_buf_text(&text),
			      &cli->err);
}

/* Several may be given at once, with commas or white space between. Lends each, then NULL. */
static char *next_word(char **rest)
{
	char *word;

	while ((word = strsep(rest, TC_LIST_SEPARATORS)) && !*word)
		;
	return word;
}

static int add_event(struct cli *cli, struct tc_plan *plan)
{
	const bool probe = cli->option->id == OPTION_PROBE;
	struct tc_event_plan *event;

	if (!cli->value[strspn(cli->value, TC_LIST_SEPARATORS)])
		return cli_bad_value(cli, probe ? "a probe" : "the name of an event");
	event = tc_plan_add_event(tc_plan_current(plan), cli->value, &cli->err);
	if (!event)
		return -1;
	event->exclude = plan->excluding;
	event->probe = probe;
	event->typed = true;
	return 0;
}

static int add_functions(struct cli *cli, struct tc_instance_plan *instance,
			 struct tc_strings *list)
{
	const char *module = instance->module;
	TC_AUTO_FREE char *copy = strdup(cli->value);
	const size_t before = list->count;
	/* In a regular expression, a comma can be part of a count: {1,3}. */
	const char *separators = strchr(cli->value, '{') ? " \t\r\n" : TC_LIST_SEPARATORS;

	instance->module_unused = false;
	for (char *rest = copy, *word; (word = strsep(&rest, separators));) {
		TC_AUTO_BUF struct tc_buf pattern = { 0 };

		tc_buf_printf(&pattern, "%s%s%s", word, module ? ":mod:" : "",
			      module ? module : "");
		if (*word && tc_strings_add(list, tc_buf_text(&pattern), &cli->err))
			return -1;
	}
	return list->count > before ? 0 : cli_bad_value(cli, "the name of a function");
}

static int add_pids(struct cli *cli, struct tc_instance_plan *instance)
{
	TC_AUTO_FREE char *copy = strdup(cli->value);
	char *rest = copy, *word = next_word(&rest);

	do {
		uint64_t number;
		pid_t *pid;

		if (!word || !tc_parse_unsigned(word, 10, &number) || number > INT_MAX)
			return cli_bad_value(cli, "process ids, such as 12,34");
		pid = TC_PUSH(&instance->pids);
		if (!pid)
			return tc_fail_memory(&cli->err);
		*pid = (pid_t)number;
	} while ((word = next_word(&rest)));
	return 0;
}

static int select_instance(struct cli *cli, struct tc_plan *plan)
{
	if (tc_plan_select(plan, cli->value, &cli->err))
		return -1;
	/* The -v of "-v -e X -B NAME" was for the event, and must not cost the user an instance. */
	tc_plan_current(plan)->remove = plan->kind == TC_PLAN_SET && plan->exclusion_unused;
	plan->excluding = plan->exclusion_unused = false;
	return 0;
}

static int set_tracer(struct cli *cli, struct tc_instance_plan *instance)
{
	if (instance->tracer)
		return cli_usage_error(cli, "a buffer has one tracer, but -p gives both %s and %s",
				       instance->tracer, cli->value);
	instance->tracer = cli->value;
	return 0;
}

static int set_cpu_mask(struct cli *cli, struct tc_instance_plan *instance)
{
	const char *digits = cli->value + (strncasecmp(cli->value, "0x", 2) == 0 ? 2 : 0);

	instance->cpu_mask = digits;
	if (strcmp(digits, "-1") == 0 ||
	    (*digits && !digits[strspn(digits, "0123456789abcdefABCDEF,")]))
		return 0;
	return cli_bad_value(cli, "a hexadecimal mask with bit N for CPU N, or -1 for all");
}

static int set_clock(struct tc_instance_plan *instance, const char *clock)
{
	instance->tsc2nsec = strcmp(clock, "tsc2nsec") == 0;
	instance->clock = instance->tsc2nsec ? TSC_CLOCK : clock;
	return 0;
}

int recording_buffer_size(struct cli *cli, uint64_t *kb)
{
	if (cli_size(cli, TC_KIB, TC_KIB, MOST_BUFFER_BYTES, kb))
		return -1;
	*kb /= TC_KIB;
	return 0;
}

static int set_flag(bool *flag)
{
	*flag = true;
	return 0;
}

static int set_text(const struct cli *cli, const char **text)
{
	*text = cli->value;
	return 0;
}

static int output_option(struct cli *cli, struct tc_output_plan *output)
{
	uint64_t number;

	switch (cli->option->id) {
	case 'o':
		return set_text(cli, &output->path);
	case 'a':
		return set_flag(&output->all_formats);
	case OPTION_MODE:
		return cli_mode(cli, &output->mode);
	case OPTION_TEMP:
		return set_text(cli, &output->temp_dir);
	case OPTION_COMPRESSION:
		return set_text(cli, &output->compression);
	case OPTION_FILE_VERSION:
		if (cli_unsigned(cli, 6, 7, &number))
			return -1;
		output->file_version = (unsigned)number;
		return 0;
	case OPTION_DATE:
		return set_flag(&output->date);
	case OPTION_TS_OFFSET:
		output->has_ts_offset = true;
		return cli_signed(cli, &output->ts_offset);
	default:
		return cli_usage_error(cli, "%s cannot be used here", cli->argv[optind - 1]);
	}
}

static int run_option(struct cli *cli, struct tc_plan *plan)
{
	uint64_t number;

	switch (cli->option->id) {
	case 'i':
		return set_flag(&plan->ignore_missing);
	case 'F':
		return set_flag(&plan->follow_command);
	case 'K':
		plan->keep_existing = true;
		return set_flag(&plan->keep);
	case 'k':
		return set_flag(&plan->keep);
	case 'q':
		cli->log.level = TC_LOG_ERROR;
		return set_flag(&plan->quiet);
	case RECORDING_DEBUG:
		cli->log.level = TC_LOG_DEBUG;
		return 0;
	case OPTION_USER:
		return set_text(cli, &plan->user);
	case OPTION_CMDLINES_SIZE:
		return cli_unsigned(cli, 1, INT_MAX, &plan->cmdlines_size);
	case 's':
		plan->readers.has_sleep = true;
		if (cli_duration(cli, TC_NS_PER_US, 0, LONGEST_SLEEP_NS, &number))
			return -1;
		plan->readers.sleep_us = number / TC_NS_PER_US;
		return 0;
	case 'r':
		if (cli_unsigned(cli, 0, MOST_PRIORITY, &number))
			return -1;
		plan->readers.priority = (int)number;
		return 0;
	case OPTION_POLL:
		return set_flag(&plan->readers.poll);
	case RECORDING_NOSPLICE:
		return set_flag(&plan->readers.no_splice);
	case OPTION_NO_FILTER:
		return set_flag(&plan->readers.visible);
	case 'S':
		return set_flag(&plan->profile.manual);
	case 'G':
		return set_flag(&plan->profile.global_irqs);
	case OPTION_BY_COMM:
		return set_flag(&plan->profile.by_comm);
	case OPTION_STDERR:
		return set_flag(&plan->profile.to_stderr);
	default:
		return output_option(cli, &plan->output);
	}
}

int recording_option(struct cli *cli, struct tc_plan *plan)
{
	struct tc_instance_plan *instance = tc_plan_current(plan);
	uint64_t number;

	if (is_ignored_option(cli->option)) {
		warn_of_ignored_option(cli);
		return 0;
	}
	switch (cli->option->id) {
	case 'e':
	case OPTION_PROBE:
		plan->exclusion_unused = false;
		return add_event(cli, plan);
	case OPTION_FOR:
		return tc_plan_add_presets(instance, cli->value, &cli->err);
	case 'f':
	case 'R':
		return add_to_event(cli, instance);
	case 'v':
		plan->exclusion_unused = true;
		return set_flag(&plan->excluding);
	case 'B':
		return select_instance(cli, plan);
	case 'p':
		return set_tracer(cli, instance);
	case 'l':
		return add_functions(cli, instance, &instance->functions);
	case 'n':
		return add_functions(cli, instance, &instance->notrace_functions);
	case 'g':
		return add_functions(cli, instance, &plan->graph_functions);
	case OPTION_MODULE:
		instance->module_unused = true;
		return set_text(cli, &instance->module);
	case OPTION_FUNC_STACK:
		return tc_strings_add(&instance->options, "func_stack_trace", &cli->err);
	case OPTION_MAX_GRAPH_DEPTH:
		instance->max_graph_depth = cli->value;
		return cli_unsigned(cli, 0, INT_MAX, &number);
	case 'D':
	case 'd':
		plan->disable_ftrace |= cli->option->id == 'D';
		return tc_strings_add(&instance->options, "nofunction-trace", &cli->err);
	case OPTION_CGROUP:
		return tc_strings_add(&plan->cgroups, cli->value, &cli->err);
	case 'P':
		return add_pids(cli, instance);
	case 'c':
		return set_flag(&instance->children);
	case 'O':
		return tc_strings_add(&instance->options, cli->value, &cli->err);
	case 'T':
		return tc_strings_add(&instance->options, "stacktrace", &cli->err);
	case 'C':
		return set_clock(instance, cli->value);
	case OPTION_TSC2NSEC:
		return set_clock(instance, "tsc2nsec");
	case 'b':
		return recording_buffer_size(cli, &instance->buffer_kb);
	case OPTION_SUBBUF_SIZE:
		return recording_buffer_size(cli, &instance->subbuffer_kb);
	case 'M':
		return set_cpu_mask(cli, instance);
	case OPTION_PROC_MAP:
		return set_flag(&instance->proc_map);
	case OPTION_PROFILE:
		return set_flag(&instance->profile);
	case 'H':
		return tc_strings_add(&instance->hooks, cli->value, &cli->err);
	default:
		return run_option(cli, plan);
	}
}

/* The first of the instance's options that has no effect unless the instance takes part. */
static const char *unused_option(const struct tc_plan *plan,
				 const struct tc_instance_plan *instance)
{
	if (instance->buffer_kb)
		return "-b";
	if (instance->cpu_mask)
		return "-M";
	if (instance->pids.count)
		return "-P";
	if (instance->functions.count || instance->notrace_functions.count)
		return "a function filter";
	return instance->options.count && !plan->disable_ftrace ? "a trace option" : NULL;
}

static int end_instance(struct cli *cli, const struct tc_plan *plan,
			struct tc_instance_plan *instance)
{
	TC_AUTO_BUF struct tc_buf whole_module = { 0 };

	if (plan->cgroups.count && plan->kind != TC_PLAN_RECORD)
		return cli_usage_error(
			cli, "--cgroup needs a command that stays to follow it, such as record");
	if (plan->cgroups.count && (instance->pids.count || plan->follow_command))
		return cli_usage_error(cli, "--cgroup chooses the tasks, so it excludes -F and -P");
	if (instance->children && !instance->pids.count && !plan->follow_command)
		return cli_usage_error(cli, "-c needs -F or -P, to say whose children to trace");
	if (!*instance->name && !tc_plan_uses(plan, instance) && unused_option(plan, instance))
		tc_warn(&cli->log,
			"%s before -B is for the top buffer, which has no event or tracer",
			unused_option(plan, instance));
	if (!instance->module_unused || instance->functions.count)
		return 0;
	tc_buf_printf(&whole_module, "*:mod:%s", instance->module);
	return tc_strings_add(&instance->functions, tc_buf_text(&whole_module), &cli->err);
}

int recording_options_end(struct cli *cli, struct tc_plan *plan)
{
	plan->arguments = cli->argv;
	plan->command = cli->operand_count ? cli->operands : NULL;
	if (plan->output.date && plan->output.has_ts_offset)
		return cli_usage_error(cli, "--date and --ts-offset cannot be used together");
	if (!plan->command && (plan->follow_command || plan->user))
		return cli_usage_error(cli, "%s needs a command to run",
				       plan->user ? "--user" : "-F");
	if (tc_plan_add_profile_events(plan, &cli->err))
		return -1;
	for (size_t i = 0; i < plan->instances.count; i++)
		if (end_instance(cli, plan, &plan->instances.items[i]))
			return -1;
	return 0;
}
