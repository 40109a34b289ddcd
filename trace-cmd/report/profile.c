#include "report/profile.h"

#include "base/cpus.h"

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

struct profiles {
	struct tc_profile **items;
	size_t count;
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

static void free_profiles(struct profiles *profiles)
{
	for (size_t i = 0; profiles->items && i < profiles->count; i++)
		tc_profile_free(profiles->items[i]);
	free(profiles->items);
}

static void walk(struct tc_selection *selection, const struct profiles *profiles)
{
	struct tc_event events[128];

	for (size_t count; (count = tc_selection_next_many(selection, events, TC_COUNT(events)));)
		for (size_t i = 0; i < profiles->count; i++)
			tc_profile_add(profiles->items[i], events, count);
}

int profile_describe(const struct profile_request *request, struct reading *reading,
		     struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO(free_profiles) struct profiles profiles = { .count = reading->inputs.count };
	struct tc_profile_options options = request->options;

	options.stream = reading->stream;
	profiles.items = tc_allocate(profiles.count * sizeof(*profiles.items), err);
	if (!profiles.items)
		return -1;
	for (size_t i = 0; i < profiles.count; i++) {
		profiles.items[i] =
			tc_profile_new(tc_stream_trace(reading->stream, i)->catalog, &options, err);
		if (!profiles.items[i])
			return -1;
	}
	tc_stream_set_readers(reading->stream, tc_usable_cpus() - 1);
	walk(reading->selection, &profiles);
	for (size_t i = 0; i < profiles.count; i++) {
		if (profiles.count > 1)
			tc_buf_printf(out, "\nfile: %s\n",
				      tc_stream_trace(reading->stream, i)->path);
		if (tc_profile_print(profiles.items[i], out, err))
			return -1;
	}
	return 0;
}
