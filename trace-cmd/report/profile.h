/* `report --profile`: a profile in place of the events. */
#pragma once

#include "analysis/profile.h"
#include "report/inputs.h"

/* --profile, -H, -G, --by-comm */
extern const struct cli_option profile_options[];

struct profile_request {
	bool wanted;
	struct tc_strings hooks;
	struct tc_profile_options options;
};

void profile_request_free(struct profile_request *request);

/* Takes the latest option if it belongs to the table, and passes over any other. */
int profile_option(struct profile_request *request, struct cli *cli, int id);

/* Reads to the end, and appends each file's profile. */
int profile_describe(const struct profile_request *request, struct tc_model *model,
		     struct tc_buf *out, struct tc_error *err);
