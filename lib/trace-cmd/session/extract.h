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

/*
 * Extracts an instance that holds an earlier boot. With IS_BESIDE, the file is NAME.last-boot.dat
 * in the folder of the output, and replaces none.
 */
int tc_extract_earlier_boot(const char *instance, const struct tc_output_plan *output,
			    bool is_beside, const struct tc_log *log,
			    struct tc_recording_result *summary, struct tc_error *err);
