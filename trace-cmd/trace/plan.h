/* From a request to the plan of its recording. */
#pragma once

#include "kernel/tracefs.h"
#include "session/plan.h"
#include "trace/request.h"

struct trace_plan {
	struct tc_plan plan;
	char instance[32];
	enum tc_abi native;
};

/* Free `plan` after a failure too. The result must stay in place. */
int trace_plan_make(struct trace_plan *made, const struct trace_request *request,
		    const struct tc_tracefs *fs, struct tc_error *err);
