/* A session with the sources that every recording has. */
#pragma once

#include "session/session.h"

/* As tc_session_run, after adding the task log and --proc-map to any sources that OPTIONS has. */
int tc_record(const struct tc_plan *plan, struct tc_destination *destination,
	      const struct tc_session_options *options, const struct tc_log *log,
	      struct tc_session_result *result, struct tc_error *err);
