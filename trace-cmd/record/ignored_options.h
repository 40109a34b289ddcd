/*
 * Options of record that mean nothing to another command. Upstream passes over them, so scripts
 * give one list of options to several commands. recording_option warns of each.
 */
#pragma once

#include "cli.h"

extern const struct cli_option start_ignored_options[];
extern const struct cli_option set_ignored_options[];
extern const struct cli_option stream_ignored_options[];
extern const struct cli_option profile_ignored_options[];
extern const struct cli_option extract_ignored_options[];

bool is_ignored_option(const struct cli_option *option);
void warn_of_ignored_option(const struct cli *cli);
