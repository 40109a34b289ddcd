/* What the user asked of `trace`. */
#pragma once

#include "record/flight.h"
#include "record/stacks.h"
#include "syscalls/recording.h"

extern const struct cli_option trace_target_options[], trace_event_options[],
	trace_display_options[], trace_file_options[], trace_remote_options[];

struct trace_request {
	struct cli *cli;
	struct tc_syscall_request traced;
	const char *input, *output;

	bool record;
	mode_t mode;
	struct flight_request flight;
	struct remote_request remote;
};

/* Fills a request whose `cli` is set. Free `traced` after a failure too. */
int trace_request_parse(struct trace_request *request);

/* These return the exit status, or -1. */
int trace_replay(const struct trace_request *request);
int trace_run(struct trace_request *request);
