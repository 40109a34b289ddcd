/* The destination of `record -A` and `--proxy`: this machine's file, and one for each agent. */
#pragma once

#include "session/destination.h"
#include "session/plan.h"

/*
 * LOCAL, which it takes even on failure, is NULL if this machine traces nothing. SAVED hears of
 * each agent's file, but for one that stands in as the session's own. If KVM can give every
 * guest's exact offset and no clock was chosen, PLAN gets the TSC.
 */
struct tc_destination *
tc_agent_destination_create(struct tc_plan *plan, struct tc_destination *local,
			    void (*saved)(void *, const struct tc_recording_result *),
			    void *context, const struct tc_log *log, struct tc_error *err);
