#include "session/configure.h"

#include "session/apply.h"
#include "session/signals.h"

static int check_removals(const struct tc_tracefs *fs, const struct tc_plan *plan,
			  struct tc_error *err)
{
	for (size_t i = 0; i < plan->instances.count; i++)
		if (plan->instances.items[i].remove &&
		    (tc_tracefs_require_instance(fs, plan->instances.items[i].name, err) ||
		     tc_journal_check_free(fs, plan->instances.items[i].name, err)))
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

static int apply(const struct tc_plan *plan, struct tc_command *command,
		 const struct tc_signals *signals, const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	struct tc_setup *setup;

	if (tc_tracefs_open(&fs, err) || check_removals(&fs, plan, err))
		return -1;
	setup = tc_setup_prepare(&fs, plan, log, err);
	if (!setup)
		return -1;
	if (remove_instances(&fs, plan, err) == 0 && begin(setup, plan, command, signals, err) == 0)
		return tc_setup_finish(setup, err);
	tc_command_cancel(command);
	tc_setup_abandon(setup);
	return -1;
}

int tc_configure(const struct tc_plan *plan, struct tc_command *command, const struct tc_log *log,
		 struct tc_error *err)
{
	TC_AUTO(tc_signals_close) struct tc_signals signals;

	if (tc_signals_open(&signals, err) ||
	    (plan->command && tc_command_check(plan->command, plan->user, err)))
		return -1;
	return apply(plan, command, &signals, log, err);
}
