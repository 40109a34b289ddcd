#include "record/ignored_options.h"

/* Nothing goes by the id of a long one, which need only differ from the others. */
#define LETTER(letter, argument)                                                                   \
	{                                                                                          \
		letter, NULL, argument, help                                                       \
	}
#define NAME(name, argument)                                                                       \
	{                                                                                          \
		CLI_IDS_IDLE + __COUNTER__, name, argument, help                                   \
	}
#define REMOTE NAME("nofifos", NULL), NAME("notimeout", NULL), NAME("tsync-interval", "MS")

static const char help[] = "only for record; passed over with a warning";

const struct cli_option start_ignored_options[] = {
	LETTER('a', NULL),
	LETTER('G', NULL),
	LETTER('r', "PRIORITY"),
	LETTER('s', "USEC"),
	LETTER('t', NULL),
	NAME("by-comm", NULL),
	NAME("date", NULL),
	NAME("no-filter", NULL),
	NAME("nosplice", NULL),
	NAME("poll", NULL),
	NAME("temp", "DIR"),
	NAME("ts-offset", "N"),
	NAME("tsc2nsec", NULL),
	REMOTE,
	{ 0 },
};

const struct cli_option set_ignored_options[] = {
	NAME("notimeout", NULL),
	NAME("temp", "DIR"),
	NAME("tsc2nsec", NULL),
	{ 0 },
};

const struct cli_option stream_ignored_options[] = {
	LETTER('a', NULL),
	LETTER('G', NULL),
	LETTER('t', NULL),
	NAME("by-comm", NULL),
	NAME("proc-map", NULL),
	NAME("temp", "DIR"),
	REMOTE,
	{ 0 },
};

const struct cli_option profile_ignored_options[] = {
	LETTER('a', NULL),
	LETTER('t', NULL),
	NAME("proc-map", NULL),
	NAME("temp", "DIR"),
	REMOTE,
	{ 0 },
};

const struct cli_option extract_ignored_options[] = {
	LETTER('b', "KB"),
	LETTER('c', NULL),
	LETTER('F', NULL),
	LETTER('g', "FUNCTION"),
	LETTER('i', NULL),
	LETTER('l', "FUNCTION"),
	LETTER('n', "FUNCTION"),
	LETTER('P', "PID"),
	LETTER('r', "PRIORITY"),
	LETTER('T', NULL),
	NAME("by-comm", NULL),
	NAME("cmdlines-size", "N"),
	NAME("func-stack", NULL),
	NAME("max-graph-depth", "N"),
	NAME("module", "MODULE"),
	NAME("no-filter", NULL),
	NAME("poll", NULL),
	NAME("proc-map", NULL),
	NAME("profile", NULL),
	NAME("stderr", NULL),
	NAME("subbuf-size", "KB"),
	NAME("user", "NAME"),
	REMOTE,
	{ 0 },
};

bool is_ignored_option(const struct cli_option *option)
{
	return option->help == help;
}

void warn_of_ignored_option(const struct cli *cli)
{
	const char letter[] = { (char)cli->option->id, '\0' };
	const char *name = cli->option->name;

	tc_warn(&cli->log, "%s%s has no effect with %s", name ? "--" : "-", name ? name : letter,
		cli->command->name);
}
