/* trace-cmd profile: where each task's time goes, worked out while tracing, with no file. */
#include "analysis/profile.h"

#include <fcntl.h>

#include "base/flush.h"
#include "base/text.h"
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
	struct tc_profile *profile;
	int file; /* of -o, or -1 */
};

static int begin(void *context, struct tc_live *live, struct tc_error *err)
{
	struct profiler *profiler = context;
	const char *path = profiler->plan->output.path;
	/* The hooks, -G and --by-comm come with the trace's metadata, as they would from a file. */
	const struct tc_profile_options options = { 0 };

	if (path && (profiler->file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644)) < 0)
		return tc_fail_errno(err, "cannot create %s", path);
	profiler->profile = tc_profile_new(tc_live_trace(live)->catalog, &options, err);
	return profiler->profile ? 0 : -1;
}

static int take(void *context, const struct tc_event *event, TC_UNUSED struct tc_error *err)
{
	tc_profile_add(((struct profiler *)context)->profile, event, 1);
	return 0;
}

static int end(void *context, struct tc_error *err)
{
	const struct profiler *profiler = context;
	TC_AUTO_BUF struct tc_buf text = { 0 };
	int fd = profiler->plan->profile.to_stderr ? STDERR_FILENO : STDOUT_FILENO;

	if (tc_profile_print(profiler->profile, &text, err))
		return -1;
	/*
	 * An earlier profile in the file lasts until there is a new one. EINVAL: a device or pipe.
	 */
	if (profiler->file >= 0) {
		fd = profiler->file;
		if (ftruncate(fd, 0) && errno != EINVAL)
			return tc_fail_errno(err, "cannot write %s", profiler->plan->output.path);
	}
	if (isatty(fd))
		tc_make_printable(&text);
	return tc_flush(fd, &text, err);
}

static void release(void *context)
{
	struct profiler *profiler = context;

	tc_profile_free(profiler->profile);
	tc_close(&profiler->file);
}

static int run(struct cli *cli)
{
	TC_AUTO_PLAN struct tc_plan plan = { 0 };
	struct profiler profiler = { .plan = &plan, .file = -1 };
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
