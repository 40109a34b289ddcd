/* trace-cmd extract: saves what the kernel's buffers hold. */
#include "session/extract.h"

#include "record/ignored_options.h"
#include "record/options.h"
#include "record/outcome.h"
#include "session/local.h"
#include "session/signals.h"

static const struct cli_option own_options[] = {
	{ 'B', NULL, "NAME", "extract this instance, and not the top buffer" },
	{ 'a', NULL, NULL, "extract every instance, and not the top buffer" },
	{ 't', NULL, NULL, "with -B or -a, extract the top buffer too" },
	{ 's', NULL, NULL, "extract the snapshot buffers" },
	{ 'p', NULL, "TRACER", "the tracer that was used: a latency tracer's is saved as text" },
	{ 'O', NULL, "OPTION", "set a trace option while that text is read" },
	{ 'k', NULL, NULL, "leave tracing as it is afterwards" },
	{ 'q', "quiet", NULL, "print no closing line unless events were lost" },
	{ RECORDING_NOSPLICE, "nosplice", NULL, "copy pages with read and write" },
	{ RECORDING_DEBUG, "debug", NULL, "show each change to the kernel" },
	{ 0 },
};

static int parse(struct cli *cli, struct tc_plan *plan, struct tc_extract_options *options)
{
	int id;

	if (tc_plan_init(plan, TC_PLAN_RECORD, &cli->err))
		return -1;
	while ((id = cli_next(cli)) != CLI_END) {
		if (id == 'a')
			options->all_instances = true;
		else if (id == 't')
			options->top = true;
		else if (id == 's')
			options->snapshot = true;
		else if (recording_option(cli, plan))
			return -1;
	}
	return cli_limit_operands(cli, 0) ? -1 : recording_options_end(cli, plan);
}

static int run(struct cli *cli)
{
	TC_AUTO_PLAN struct tc_plan plan = { 0 };
	struct tc_extract_options options = { 0 };
	struct tc_destination *destination;
	struct tc_session_result result;
	int status;

	tc_signals_block();
	if (parse(cli, &plan, &options) ||
	    !(destination = tc_local_destination(&plan.output, NULL, &cli->log, &cli->err)))
		return -1;
	status = tc_session_extract(&plan, &options, destination, &cli->log, &result, &cli->err);
	if (result.finished)
		recording_print_summary(&result.summary, plan.quiet);
	destination->ops->free(destination);
	return status;
}

const struct cli_command extract_command = {
	.name = "extract",
	.group = CLI_GROUP_RECORD,
	.summary = "save what the kernel's buffers already hold",
	.options = { own_options, recording_file_options, recording_time_options,
		     cli_verbose_options, extract_ignored_options },
	.run = run,
};
