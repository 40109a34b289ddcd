/* The options that `flamegraph` and `export --format folded` share. */
#pragma once

#include "cli.h"
#include "export/flame.h"

/* --weight --all-stacks */
extern const struct cli_option flame_options[];

/* Takes the latest option if it belongs to the table, and passes over any other. */
int flame_option(struct tc_flame_request *request, struct cli *cli, int id);
