/*
 * Sets up a recording of sched_switch, hides the pids 1000 to 999 + COUNT as if they were its
 * recorders, prints the kernel's list of hidden tasks, and undoes it all.
 *
 * usage: hide-pids COUNT
 */
#include <stdio.h>

#include "session/apply.h"

static int hide(size_t count, struct tc_error *err)
{
	TC_AUTO_FREE pid_t *pids = tc_allocate(count * sizeof(*pids), err);
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	TC_AUTO_PLAN struct tc_plan plan = { 0 };
	TC_AUTO_BUF struct tc_buf hidden = { 0 };
	struct tc_setup *setup;

	if (!pids || tc_tracefs_open(&fs, err) || tc_plan_init(&plan, TC_PLAN_RECORD, err) ||
	    !tc_plan_add_event(tc_plan_current(&plan), "sched_switch", err))
		return -1;
	for (size_t i = 0; i < count; i++)
		pids[i] = (pid_t)(1000 + i);
	setup = tc_setup_prepare(&fs, &plan, NULL, err);
	if (!setup || tc_setup_hide(setup, pids, count, err) ||
	    tc_tracefs_read(&fs, TC_TOP, "set_event_notrace_pid", &hidden, err)) {
		tc_setup_abandon(setup);
		return -1;
	}
	fputs(tc_buf_text(&hidden), stdout);
	return tc_setup_finish(setup, err);
}

int main(int argc, char **argv)
{
	struct tc_error err = { .message = "usage: hide-pids COUNT" };

	if (argc == 2 && hide(strtoul(argv[1], NULL, 10), &err) == 0)
		return 0;
	fprintf(stderr, "%s\n", err.message);
	return 1;
}
