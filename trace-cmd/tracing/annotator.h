/*
 * A destination that adds the buffer of notes to another: it surveys the targets, and samples their
 * page faults.
 */
#pragma once

#include "faults/faults.h"
#include "session/session.h"
#include "tracing/request.h"

struct annotator {
	struct tc_destination base;
	struct tc_destination_ops ops;
	struct tc_destination *inner;
	struct trace_request *request;
	const struct tc_tracefs *fs;
	/* Set by the reader when the inner destination is a live one, and takes pages directly. */
	struct tc_live *live;

	struct tc_buffer_info buffers[2]; /* our instance's, and the notes' */
	struct tc_sink *sinks;		  /* by CPU, opened when first needed */
	struct tc_notes *notes;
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
/* For the session's `prepared` hook. It switches tracing on. */
int annotator_start(struct annotator *annotator, struct tc_setup *setup, pid_t command,
		    struct tc_error *err);
