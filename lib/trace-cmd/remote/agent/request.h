/* What is asked of an agent: the user's options, a clock, and the ways to compare it with ours. */
#pragma once

#include "remote/agent/client.h"
#include "remote/channel.h"

/* This machine's clock, to be compared with the agent's. NULL if no file would need that. */
const char *tc_request_clock(const struct tc_agent_client_plan *plan);
/* FIFOS offers to take the pages that way. */
int tc_request_send(const struct tc_agent_client_plan *plan, bool fifos, struct tc_channel *channel,
		    struct tc_error *err);
