/* The destination that is a file on this machine. */
#pragma once

#include "session/destination.h"
#include "session/plan.h"

struct tc_local_options {
	uint64_t bytes_per_cpu; /* not 0: keep only about the newest so many */
	uint64_t keep_files; /* not 0: of each kind of checkpoint, keep only the newest so many */
};

/*
 * Checks that the file can be made, and warns of spools that killed recordings left beside it.
 * OUTPUT and LOG must outlive the destination. OPTIONS may be NULL.
 */
struct tc_destination *tc_local_destination(const struct tc_output_plan *output,
					    const struct tc_local_options *options,
					    const struct tc_log *log, struct tc_error *err);
