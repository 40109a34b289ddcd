/* What start and set share: they put a plan into the kernel and leave it there. */
#pragma once

#include "record/options.h"

extern const struct cli_option configure_options[];

int configure_tracing(struct cli *cli, enum tc_plan_kind kind);
