/* The plan and the sources of a session that records what the view shows. */
#pragma once

#include "session/source.h"
#include "syscalls/view.h"
#include "targets/targets.h"

struct tc_event_list_filter {
	size_t first, past; /* the selected events that it applies to */
	const char *text;
};

/* What is to be traced. The zero value is every call of the command. */
struct tc_syscall_request {
	char **command;	  /* ended by NULL; NULL if there is none */
	char **arguments; /* as in struct tc_plan */
	struct tc_targets targets;
	struct tc_view_options view;
	struct tc_strings call_lists, cpu_lists; /* as typed, for the replay */
	TC_ARRAY(struct tc_event_list_filter) filters;
	uint64_t buffer_kb; /* for each CPU; 0 is the default */
	uint64_t delay_ns;
	bool is_live;
	struct tc_stack_plan stacks; /* with a depth, all that is traced has stacks */
};

void tc_syscall_request_free(struct tc_syscall_request *request);

/* The zero value is an empty one. */
struct tc_syscall_recording {
	struct tc_plan plan;
	struct tc_sources sources;
	char instance[32];
	tc_call_depths call_depths[2];
};

/* RECORDING must stay in place, and REQUEST outlive it. Free it after a failure too. */
int tc_syscall_recording_plan(struct tc_syscall_recording *recording,
			      struct tc_syscall_request *request, const struct tc_log *log,
			      struct tc_error *err);
void tc_syscall_recording_free(struct tc_syscall_recording *recording);
