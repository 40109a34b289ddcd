/* The options for rotation and snapshots, which make files while a recording goes on. */
#pragma once

#include "record/destination.h"
#include "session/local.h"
#include "session/session.h"

#define FLIGHT_MOST_BYTES (UINT64_C(1) << 54)

/* What was typed. The zero value makes no such files. */
struct flight_request {
	struct tc_flight_plan plan;
	struct tc_local_options local;
	const char *option; /* the name of the latest one, or NULL */
};

extern const struct cli_option flight_options[];

/* 1 if the option ID, the latest, was one of flight_options; 0 if not; -1 with cli->err set. */
int flight_take_option(struct cli *cli, int id, struct flight_request *request);
/* Refuses them in a remote recording. Call it before connecting: the server may not be there. */
int flight_check(struct cli *cli, const struct flight_request *request,
		 const struct remote_request *remote);
