/* The agent's side: records this machine for the one that asked. */
#pragma once

#include "remote/channel.h"
#include "session/plan.h"
#include "wire/agent.h"

/* Runs PLAN, which was made from the request's arguments, until the requester closes. */
int tc_agent_record(struct tc_channel *channel, const struct tc_trace_request *request,
		    const struct tc_plan *plan, const struct tc_log *log, struct tc_error *err);
/* Tells the requester why, if it is one that can be told. */
void tc_agent_refuse(struct tc_channel *channel, const struct tc_trace_request *request,
		     const struct tc_error *why);
/* Puts back what a recording's process had changed in the kernel before it was killed. */
void tc_agent_undo(const struct tc_log *log);
