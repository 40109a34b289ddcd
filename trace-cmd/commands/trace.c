/* trace-cmd trace: system calls and page faults, live, recorded or replayed. */
#include "trace/request.h"

static int run(struct cli *cli)
{
	struct trace_request request = { .cli = cli };
	int status = trace_request_parse(&request);

	if (!status)
		status = request.input ? trace_replay(&request) : trace_run(&request);
	tc_syscall_request_free(&request.traced);
	return status;
}

const struct cli_command trace_command = {
	.name = "trace",
	.group = CLI_GROUP_RECORD,
	.summary = "show system calls and page faults, live or from a file",
	.operands = "[record] [COMMAND [ARGUMENT...]]",
	.runs_command = true,
	.options = { trace_target_options, trace_event_options, stacks_unwinding_options,
		     trace_display_options, trace_file_options, flight_options,
		     trace_remote_options, cli_verbose_options },
	.run = run,
};
