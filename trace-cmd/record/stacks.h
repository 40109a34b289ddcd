/* The options for samples and programs' stacks. See Documentation/man/sample-options.adoc. */
#pragma once

#include "cli.h"
#include "session/plan.h"

/* --sample --user-stacks */
extern const struct cli_option stacks_recording_options[];
/* --call-graph --max-stack */
extern const struct cli_option stacks_unwinding_options[];

/* The zero value asks for nothing. */
struct stacks_request {
	struct tc_stack_plan plan; /* its depth is 0 unless one was given */
	bool user_stacks, call_graph;
};

/* 1 if the latest option was one of these, 0 if not, and -1 if its value is bad. */
int stacks_take_option(struct cli *cli, int id, struct stacks_request *request);
/* For `record` and `stream`, before recording_options_end. */
int stacks_add_to_plan(struct cli *cli, const struct stacks_request *request, struct tc_plan *plan);
