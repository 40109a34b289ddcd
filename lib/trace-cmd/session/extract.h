/* Saves what the kernel's buffers already hold. */
#pragma once

#include "session/session.h"

struct tc_extract_options {
	bool snapshot;	    /* the snapshot buffers instead */
	bool all_instances; /* as well as those that the plan names */
	bool top; /* the top buffer as well; it is the default when no instance is asked for */
};

/*
 * Unless the plan says to keep them or they are snapshots, the buffers are then reset. Otherwise as
 * tc_session_run.
 */
int tc_session_extract(const struct tc_plan *plan, const struct tc_extract_options *options,
		       struct tc_destination *destination, const struct tc_log *log,
		       struct tc_session_result *result, struct tc_error *err);
