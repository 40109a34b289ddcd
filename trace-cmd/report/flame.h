/* The option that `flamegraph` and `export --format folded` share. */
#pragma once

#include "cli.h"
#include "export/flame.h"

/* --weight */
extern const struct cli_option flame_options[];

/* Takes the latest option if it belongs to the table, and passes over any other. */
int flame_option(enum tc_flame_weight *weight, struct cli *cli, int id);
