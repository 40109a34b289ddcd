/*
 * Options of record that mean nothing to another command. Upstream passes over them, so scripts
 * give one list of options to several commands. recording_option warns of each.
 */
#pragma once

#include "cli.h"

extern const struct cli_option start_idle_options[];
extern const struct cli_option set_idle_options[];
extern const struct cli_option stream_idle_options[];
extern const struct cli_option profile_idle_options[];
extern const struct cli_option extract_idle_options[];

bool is_idle_option(const struct cli_option *option);
void warn_of_idle_option(const struct cli *cli);
