/* What `latency --live` traces. */
#pragma once

#include "analysis/latency.h"
#include "cli.h"
#include "session/plan.h"

/* Fills the zeroed PLAN, with the operands of CLI as its command. */
int latency_plan(struct cli *cli, const struct tc_latency_options *wanted, struct tc_plan *plan);
