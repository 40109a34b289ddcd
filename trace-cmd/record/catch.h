/* record --catch: tells of each incident as it is caught, and explains the worst at the end. */
#pragma once

#include "analysis/incidents.h"
#include "cli.h"
#include "session/local.h"
#include "session/session.h"

/* The zero value catches nothing. */
struct catcher {
	struct cli *cli;
	const char *text; /* as typed, or NULL */
	struct tc_catch wanted;
	struct tc_incidents incidents;
	bool quiet;
	uint64_t longest_missed; /* that the kernel measured, and no snapshot showed */
};

int catch_take_option(struct catcher *catcher, struct cli *cli);
/* Once all options are known: completes the other three. CATCHER must then stay in place. */
int catch_prepare(struct catcher *catcher, struct tc_plan *plan, struct tc_flight_plan *flight,
		  struct tc_local_options *local);
/* After the recording. */
void catch_print_incidents(struct catcher *catcher);
void catch_free(struct catcher *catcher);
