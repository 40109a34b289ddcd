/*
 * A destination that adds the buffers of notes to another: it surveys the targets, and samples
 * their page faults.
 */
#pragma once

#include "faults/faults.h"
#include "session/session.h"
#include "trace/notebook.h"
#include "trace/request.h"
#include "trace/sweep.h"

struct annotator {
	struct tc_destination base;
	struct tc_destination_ops ops;
	struct tc_destination *inner;
	struct trace_request *request;
	const struct tc_tracefs *fs;

	struct tc_buffer_info buffers[3]; /* our instance's, the notes' and, with -F, the faults' */
	struct notebook surveyed, sampled;
	struct sweep sweep;
	struct tc_sampler *sampler;
	struct tc_faults *faults;
	int timer;
	uint64_t show_from; /* not 0: the survey is to be declared done at this time */
	uint64_t next_search;
	pid_t command;
};

/* Takes over INNER. Whatever the result, the annotator is then freed as any destination is. */
int annotator_open(struct annotator *annotator, struct tc_destination *inner,
		   struct trace_request *request, const struct tc_tracefs *fs,
		   struct tc_error *err);
/* How many buffers follow the instance's. */
size_t annotator_own_buffers(const struct trace_request *request);
/* For the reader's `begin` hook, if the inner destination is a live one. */
void annotator_go_live(struct annotator *annotator, struct tc_live *live);
/* For the session's `prepared` hook. It switches tracing on. */
int annotator_start(struct annotator *annotator, struct tc_setup *setup, pid_t command,
		    struct tc_error *err);
