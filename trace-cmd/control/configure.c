#include "control/configure.h"

#include "session/apply.h"
#include "session/command.h"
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
	return plan->command ? tc_command_check(plan->command, plan->user, &cli->err) : 0;
}

static int check_removals(const struct tc_tracefs *fs, const struct tc_plan *plan,
			  struct tc_error *err)
{
	for (size_t i = 0; i < plan->instances.count; i++)
		if (plan->instances.items[i].remove &&
		    tc_tracefs_require_instance(fs, plan->instances.items[i].name, err))
			return -1;
	return 0;
}

static int remove_instances(const struct tc_tracefs *fs, const struct tc_plan *plan,
			    struct tc_error *err)
{
	for (size_t i = 0; i < plan->instances.count; i++)
		if (plan->instances.items[i].remove &&
		    tc_tracefs_remove_instance(fs, plan->instances.items[i].name, err))
			return -1;
	return 0;
}

static int check_signals(const struct tc_signals *signals, struct tc_error *err)
{
	struct signalfd_siginfo info;

	if (tc_signals_next(signals->stop_fd, &info))
		return tc_fail(err, EINTR, "interrupted; the settings are as they were");
	return 0;
}

static int begin(struct tc_setup *setup, const struct tc_plan *plan, struct tc_command *command,
		 const struct tc_signals *signals, struct tc_error *err)
{
	if (tc_setup_enable(setup, err) || check_signals(signals, err))
		return -1;
	if (plan->command && (tc_command_fork(command, plan->command, plan->user, err) ||
			      tc_setup_follow(setup, command->pid, err)))
		return -1;
	if (plan->kind == TC_PLAN_START && tc_setup_tracing(setup, true, err))
		return -1;
	return plan->command ? tc_command_release(command, err) : 0;
}

/* All of the plan, or none of it. */
static int apply(struct cli *cli, const struct tc_plan *plan, struct tc_command *command,
		 const struct tc_signals *signals)
{
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	struct tc_error *err = &cli->err;
	struct tc_setup *setup;

	if (tc_tracefs_open(&fs, err) || check_removals(&fs, plan, err))
		return -1;
	setup = tc_setup_prepare(&fs, plan, &cli->log, err);
	if (!setup)
		return -1;
	if (remove_instances(&fs, plan, err) == 0 && begin(setup, plan, command, signals, err) == 0)
		return tc_setup_finish(setup, err);
	tc_command_cancel(command);
	tc_setup_abandon(setup);
	return -1;
}

int configure_tracing(struct cli *cli, enum tc_plan_kind kind)
{
	TC_AUTO_PLAN struct tc_plan plan = { 0 };
	struct tc_command command = { 0 };
	struct tc_signals signals;
	bool wait = true;
	int result;

	if (tc_plan_init(&plan, kind, &cli->err) || parse(cli, &plan, &wait))
		return -1;
	result = tc_signals_open(&signals, &cli->err) ? -1 : apply(cli, &plan, &command, &signals);
	tc_signals_close(&signals);
	if (result == 0 && plan.command && wait) {
		tc_signals_unblock();
		tc_command_reap(&command, true);
	}
	return result;
}
