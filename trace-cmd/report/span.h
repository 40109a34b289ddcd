/* The options that name the two ends of a span. */
#pragma once

#include "cli.h"
#include "model/known_pairs.h"

/* --begin, --end, --across-tasks */
extern const struct cli_option span_options[];

/* Takes the latest option if it belongs to the table, and passes over any other. */
void span_option(struct tc_span_ends *ends, const struct cli *cli, int id);
int span_options_end(const struct tc_span_ends *ends, struct cli *cli);
