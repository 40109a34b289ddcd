/* What the user asked of `trace`. */
#pragma once

#include "analysis/syscalls/view.h"
#include "cli.h"
#include "trace/targets.h"

extern const struct cli_option trace_target_options[], trace_event_options[],
	trace_display_options[], trace_file_options[];

struct trace_filter {
	size_t first, past; /* the selected events that it applies to */
	const char *text;
};

struct trace_request {
	struct cli *cli;
	bool record;
	const char *input, *output;
	char **command; /* or NULL */

	struct targets targets;
	struct tc_view_options view;
	struct tc_strings call_lists, cpu_lists; /* as typed, for the replay */
	TC_ARRAY(struct trace_filter) filters;
	uint64_t buffer_kb; /* for each CPU; 0 is the default */
	uint64_t delay_ms;
};

/* Fills a request whose `cli` is set. Free it after a failure too. */
int trace_request_parse(struct trace_request *request);
void trace_request_free(struct trace_request *request);

/* These return the exit status, or -1. */
int trace_replay(const struct trace_request *request);
int trace_run(struct trace_request *request);
