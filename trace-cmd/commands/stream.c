/* trace-cmd stream: prints events as they happen. */
#include "base/flush.h"
#include "record/ignored_options.h"
#include "record/live.h"
#include "record/options.h"
#include "record/stacks.h"
#include "render/renderer.h"
#include "session/signals.h"

#define WRITE_SIZE (64 * TC_KIB)

enum {
	OPTION_STDERR = CLI_LONG_ONLY
};

static const struct cli_option own_options[] = {
	{ OPTION_STDERR, "stderr", NULL, "print to stderr, leaving stdout to the command" },
	{ 0 },
};

struct printer {
	int fd;
	struct tc_plugins plugins;
	struct tc_render_options layout;
	struct tc_renderer *renderer;
	struct tc_buf text;
};

static int begin(void *context, struct tc_live *live, struct tc_error *err)
{
	struct printer *printer = context;

	printer->renderer = tc_renderer_new(&printer->layout, tc_live_stream(live), err);
	return printer->renderer ? 0 : -1;
}

static int write_out(void *context, struct tc_error *err)
{
	struct printer *printer = context;

	return tc_flush(printer->fd, &printer->text, err);
}

static int take(void *context, const struct tc_event *event, struct tc_error *err)
{
	struct printer *printer = context;

	tc_naming_see(event);
	tc_render_event(printer->renderer, event, &printer->text);
	return printer->text.size < WRITE_SIZE ? 0 : write_out(printer, err);
}

static void release(void *context)
{
	tc_renderer_free(((struct printer *)context)->renderer);
}

static int print_events(struct cli *cli, const struct tc_plan *plan)
{
	const int fd = plan->profile.to_stderr ? STDERR_FILENO : STDOUT_FILENO;
	struct printer printer = {
		.fd = fd,
		.layout = { .plugins = &printer.plugins,
			    .for_terminal = isatty(fd),
			    .log = &cli->log },
	};
	const struct live_consumer consumer = {
		.begin = begin,
		.take = take,
		.pause = write_out,
		.release = release,
		.context = &printer,
	};
	const struct tc_plugin_settings all = { 0 };
	int status = tc_plugins_load(&printer.plugins, &all, &cli->log, &cli->err);

	if (!status)
		status = live_run(cli, plan, &consumer);
	tc_plugins_free(&printer.plugins);
	tc_buf_free(&printer.text);
	return status;
}

static int run(struct cli *cli)
{
	TC_AUTO_PLAN struct tc_plan plan = { 0 };
	struct stacks_request stacks = { 0 };

	tc_signals_block();
	if (tc_plan_init(&plan, TC_PLAN_RECORD, &cli->err))
		return -1;
	for (int id; (id = cli_next(cli)) != CLI_END;) {
		const int taken = stacks_take_option(cli, id, &stacks);

		if (id == OPTION_STDERR)
			plan.profile.to_stderr = true;
		else if (taken < 0 || (!taken && recording_option(cli, &plan)))
			return -1;
	}
	if (stacks_add_to_plan(cli, &stacks, &plan))
		return -1;
	return recording_options_end(cli, &plan) ? -1 : print_events(cli, &plan);
}

const struct cli_command stream_command = {
	.name = "stream",
	.group = CLI_GROUP_RECORD,
	.summary = "print events as they happen",
	.operands = "[COMMAND [ARGUMENT...]]",
	.runs_command = true,
	.options = { recording_tracing_options, stacks_recording_options, stacks_unwinding_options,
		     recording_time_options, recording_keep_options, recording_reader_options,
		     recording_profile_event_options, own_options, cli_verbose_options,
		     stream_ignored_options },
	.run = run,
};
