/* The agent as a server: takes each request, and decides what of it may be done. */
#pragma once

#include "remote/server.h"
#include "session/plan.h"

struct tc_agent_service {
	bool is_proxy; /* a guest may have it record this host */
	/* Makes PLAN from `record`'s options. WORDS holds what the plan borrows. */
	int (*read_options)(const struct tc_strings *arguments, struct tc_strings *words,
			    struct tc_plan *plan, struct tc_error *err);
};

/* As tc_server_run, but a request that fails is only logged. SERVER must name its peers. */
int tc_agent_serve(const struct tc_server *server, int listener,
		   const struct tc_agent_service *service, struct tc_error *err);
