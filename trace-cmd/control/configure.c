#include "control/configure.h"

#include "record/outcome.h"
#include "session/configure.h"
#include "session/signals.h"

enum {
	OPTION_FORK = CLI_LONG_ONLY,
	OPTION_STDERR
};

const struct cli_option configure_options[] = {
	{ OPTION_FORK, "fork", NULL, "do not wait for the command" },
	{ OPTION_STDERR, "stderr", NULL, "leave stdout to the command, as is always done" },
	{ 0 },
};

static int parse(struct cli *cli, struct tc_plan *plan, bool *wait)
{
	for (int id; (id = cli_next(cli)) != CLI_END;) {
		if (id == OPTION_FORK)
			*wait = false;
		else if (id != OPTION_STDERR && recording_option(cli, plan))
			return -1;
	}
	if (recording_options_end(cli, plan))
		return -1;
	if (!*wait && !plan->command)
		return cli_usage_error(cli, "--fork needs a command to run");
	if (plan->kind == TC_PLAN_START && !tc_plan_traces(plan))
		return cli_usage_error(cli,
				       "nothing to trace: give an event (-e) or a tracer (-p)");
	return 0;
}

int configure_tracing(struct cli *cli, enum tc_plan_kind kind)
{
	TC_AUTO_PLAN struct tc_plan plan = { 0 };
	struct tc_command command = { 0 };
	bool wait = true;

	if (tc_plan_init(&plan, kind, &cli->err) || parse(cli, &plan, &wait) ||
	    tc_configure(&plan, &command, &cli->log, &cli->err))
		return -1;
	recording_print_tracers(&plan);
	if (plan.command && wait) {
		tc_signals_unblock();
		tc_command_reap(&command, true);
	}
	return 0;
}
