/* Fetches one agent's recording into a file of its own. This is the body of a helper. */
#pragma once

#include "remote/agent/helper.h"
#include "remote/agent/machine.h"
#include "session/finish.h"
#include "session/plan.h"

struct tc_agent_client_plan {
	const struct tc_plan *plan;
	const struct tc_agent_plan *agent;
	const struct tc_agent_machine *machine;
	/* This machine's own recording. The buffer is NULL if there is none. */
	const struct tc_metadata *meta;
	const struct tc_buffer_info *buffer;
	const struct tc_log *log;
};

/* Each of the helper's reports starts with this. Options for this machine's file follow it. */
struct tc_agent_client_news {
	bool ended; /* false in the first report, which says that the agent traces */
	struct tc_recording_result summary; /* its path is "" if there is no file */
};

_Noreturn void tc_agent_client_run(const struct tc_helper *self,
				   const struct tc_agent_client_plan *plan);
