/* trace-cmd profile: where each task's time goes, worked out while tracing, with no file. */
#include "analysis/profile.h"

#include "base/flush.h"
#include "base/text.h"
#include "container/output.h"
#include "record/ignored_options.h"
#include "record/live.h"
#include "record/options.h"
#include "session/signals.h"

static const struct cli_option own_options[] = {
	{ 'o', NULL, "FILE", "write the profile to FILE" },
	{ 0 },
};

struct profiler {
	const struct tc_plan *plan;
	struct tc_model *model;
	struct tc_profile *profile;
	const struct tc_log *log;
	struct tc_output output; /* of -o */
};

static int begin(void *context, struct tc_live *live, struct tc_error *err)
{
	struct profiler *profiler = context;
	const char *path = profiler->plan->output.path;
	/* The hooks, -G and --by-comm come with the trace's metadata, as they would from a file. */
	const struct tc_profile_options options = { 0 };

	if (path && tc_output_open_stream(&profiler->output, path,
					  &(struct tc_output_options){ .log = profiler->log }, err))
		return -1;
	if ((profiler->model = tc_model_new(tc_live_stream(live), NULL, err)))
		profiler->profile = tc_profile_new(profiler->model, &options, err);
	return profiler->profile ? 0 : -1;
}

static int take(void *context, const struct tc_event *event, TC_UNUSED struct tc_error *err)
{
	tc_model_add(((struct profiler *)context)->model, event);
	return 0;
}

static int end(void *context, struct tc_error *err)
{
	struct profiler *profiler = context;
	const bool to_file = profiler->plan->output.path;
	const int usual = profiler->plan->profile.to_stderr ? STDERR_FILENO : STDOUT_FILENO;
	const int fd = to_file ? profiler->output.draft.fd : usual;
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (tc_model_finish(profiler->model, err) ||
	    tc_profile_print(profiler->profile, &text, err))
		return -1;
	if (isatty(fd))
		tc_make_printable(&text);
	if (tc_flush(fd, &text, err))
		return -1;
	return to_file ? tc_output_commit(&profiler->output, err) : 0;
}

static void release(void *context)
{
	struct profiler *profiler = context;

	tc_profile_free(profiler->profile);
	tc_model_free(profiler->model);
	tc_output_close(&profiler->output);
}

static int run(struct cli *cli)
{
	TC_AUTO_PLAN struct tc_plan plan = { 0 };
	struct profiler profiler = { .plan = &plan, .log = &cli->log, .output.draft.fd = -1 };
	const struct live_consumer consumer = {
		.begin = begin,
		.take = take,
		.end = end,
		.release = release,
		.context = &profiler,
	};

	tc_signals_block();
	if (tc_plan_init(&plan, TC_PLAN_RECORD, &cli->err))
		return -1;
	while (cli_next(cli) != CLI_END)
		if (recording_option(cli, &plan))
			return -1;
	/* The instances named, or else the top one. */
	for (size_t i = plan.instances.count > 1; i < plan.instances.count; i++)
		plan.instances.items[i].profile = true;
	return recording_options_end(cli, &plan) ? -1 : live_run(cli, &plan, &consumer);
}

const struct cli_command profile_command = {
	.name = "profile",
	.group = CLI_GROUP_RECORD,
	.summary = "show where tasks spend their time, without a file",
	.operands = "[COMMAND [ARGUMENT...]]",
	.runs_command = true,
	.options = { own_options, recording_profile_event_options, recording_profile_output_options,
		     recording_tracing_options, recording_keep_options, recording_reader_options,
		     recording_time_options, cli_verbose_options, profile_ignored_options },
	.run = run,
};
