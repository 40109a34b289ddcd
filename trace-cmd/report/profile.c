#include "report/profile.h"

enum {
	OPTION_PROFILE = CLI_IDS_PROFILE,
	OPTION_BY_COMM,
};

const struct cli_option profile_options[] = {
	{ OPTION_PROFILE, "profile", NULL,
	  "show where each task's time went, in place of the events" },
	{ 'H', NULL, "HOOK", "in a profile, also time START,FIELD[,PID]/END,FIELD[,FLAGS]" },
	{ 'G', NULL, NULL, "in a profile, show interrupts by CPU and not by task" },
	{ OPTION_BY_COMM, "by-comm", NULL, "in a profile, merge tasks of the same name" },
	{ 0 },
};

void profile_request_free(struct profile_request *request)
{
	tc_strings_free(&request->hooks);
}

int profile_option(struct profile_request *request, struct cli *cli, int id)
{
	/* The other three mean nothing without it. */
	request->wanted |= id == OPTION_PROFILE || id == OPTION_BY_COMM || id == 'G' || id == 'H';
	request->options.interrupts_by_cpu |= id == 'G';
	request->options.by_comm |= id == OPTION_BY_COMM;
	request->options.hooks = &request->hooks;
	return id == 'H' ? tc_strings_add(&request->hooks, cli->value, &cli->err) : 0;
}

int profile_describe(const struct profile_request *request, struct tc_model *model,
		     struct tc_buf *out, struct tc_error *err)
{
	struct tc_profile *profile = tc_profile_new(model, &request->options, err);
	const bool failed =
		!profile || tc_model_run(model, err) || tc_profile_print(profile, out, err);

	tc_profile_free(profile);
	return failed ? -1 : 0;
}
