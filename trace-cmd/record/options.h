/*
 * The options of the commands that set up tracing. A command lists the tables that it takes, and
 * hands each option that is not its own to recording_option:
 *
 *	while ((id = cli_next(cli)) != CLI_END)
 *		if (id == 'm' ? own_option(cli) : recording_option(cli, &plan))
 *			return -1;
 *	return recording_options_end(cli, &plan);
 *
 * Each table is described by Documentation/man/NAME-options.adoc.
 */
#pragma once

#include "cli.h"
#include "session/plan.h"

/* For a command that takes these two without the rest of their tables. */
enum {
	RECORDING_DEBUG = CLI_IDS_RECORDING,
	RECORDING_NOSPLICE
};

/*
 * tracing: -e -f -R -v -i -B -p -l -n -g -d -D -F -P -c -O -T -C -b -M -q --for --probe --module
 * --func-stack --max-graph-depth --subbuf-size --cmdlines-size --user --debug
 */
extern const struct cli_option recording_tracing_options[];
/* keep: -k -K */
extern const struct cli_option recording_keep_options[];
/* reader: -s -r --poll --nosplice --no-filter */
extern const struct cli_option recording_reader_options[];
/* file: -o --mode --temp --file-version --compression */
extern const struct cli_option recording_file_options[];
/* time: --date --ts-offset --tsc2nsec */
extern const struct cli_option recording_time_options[];
/* metadata: -a --proc-map */
extern const struct cli_option recording_metadata_options[];
/* profile-event: --profile -S -H */
extern const struct cli_option recording_profile_event_options[];
/* profile-output: -G --by-comm --stderr */
extern const struct cli_option recording_profile_output_options[];

/* Feeds the latest option into PLAN. It goes by id, so a command may bring its own row for -o. */
int recording_option(struct cli *cli, struct tc_plan *plan);
/* Takes the operands as the command, and refuses options that make no sense together. */
int recording_options_end(struct cli *cli, struct tc_plan *plan);
/* Parses the value of -b, in KiB. */
int recording_buffer_size(struct cli *cli, uint64_t *kb);
