/* What the commands that record say about a recording. */
#pragma once

#include "cli.h"
#include "session/finish.h"
#include "session/plan.h"

/* Refuses a plan that would trace nothing. */
int recording_check_traces(struct cli *cli, const struct tc_plan *plan);

/*
 * Prints the closing line. It goes to stderr, since stdout is the traced command's. A loss is shown
 * even if QUIET.
 */
void recording_print_summary(const struct tc_recording_result *summary, bool quiet);

/* Upstream's lines, which scripts look for: "  plugin 'NAME'" on standard error... */
void recording_print_tracers(const struct tc_plan *plan);
/* ...and, for a file on this machine, "CPU 0: 12 events lost" on standard output. */
void recording_print_losses(const struct tc_plan *plan, const struct tc_recording_result *summary);
