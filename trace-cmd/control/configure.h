/* What start and set share: they put a plan into the kernel and leave it there. */
#pragma once

#include "recording/options.h"

extern const struct cli_option configure_options[];
/* Scripts give start the options that they give record, and upstream lets them. */
extern const struct cli_option configure_idle_options[];

int configure_tracing(struct cli *cli, enum tc_plan_kind kind);
