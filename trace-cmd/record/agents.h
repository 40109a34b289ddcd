/* -A and its kin in `record`, and the reading of the forwarded options at an agent. */
#pragma once

#include "cli.h"
#include "session/plan.h"

extern const struct cli_option agents_options[];

/*
 * 1 if the latest option was one of agents_options, or belongs to the agent that *FORWARDING says
 * the command line is at; 0 if it is for this machine; -1 with cli->err set.
 */
int agents_take_option(struct cli *cli, int id, struct tc_plan *plan, bool *forwarding);

/* At an agent. WORDS, which the plan borrows, is made from ARGUMENTS. An unknown option exits. */
int agents_read_request(const struct tc_strings *arguments, struct tc_strings *words,
			struct tc_plan *plan, struct tc_error *err);
