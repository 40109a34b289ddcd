#include "report/target.h"

#include <signal.h>

#include "base/io.h"
#include "base/signal_guard.h"

/* The folder being filled. */
static struct tc_output *volatile unfinished;

/* The folder would go anyway; this waits for that, so that it is gone when the shell prompts. */
static void remove_and_end(int signal_number)
{
	if (unfinished)
		tc_output_close(unfinished);
	raise(signal_number);
}

static void remove_on_signals(struct tc_output *output)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = remove_and_end, .sa_flags = (int)SA_RESETHAND },
			 before;

	unfinished = output;
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < TC_COUNT(endings); i++)
		if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
			sigaction(endings[i], &action, NULL);
}

static struct tc_output_options options_for(const struct reading *reading, const struct cli *cli)
{
	struct tc_output_options options = { .log = &cli->log };

	for (size_t i = 0; i < reading->inputs.count; i++)
		tc_permissions_derive(&options.permissions, reading->inputs.items[i].path);
	return options;
}

int target_check_file(const char *path, struct tc_error *err)
{
	return tc_output_check_stream(path, err);
}

int target_open_file(struct target *target, const struct reading *reading, struct cli *cli,
		     const char *path)
{
	const struct tc_output_options options = options_for(reading, cli);

	if (tc_output_open_stream(&target->output, path, &options, &cli->err))
		return -1;
	target->fd = target->output.draft.fd;
	return 0;
}

int target_open_folder(struct target *target, const struct reading *reading, struct cli *cli,
		       const char *path)
{
	const struct tc_output_options options = options_for(reading, cli);
	TC_SIGNAL_GUARD;

	if (tc_output_open_folder(&target->output, path, &options, &cli->err))
		return -1;
	target->folder = target->output.draft.path;
	remove_on_signals(&target->output);
	return 0;
}

int target_commit(struct target *target, struct tc_error *err)
{
	return tc_output_commit(&target->output, err);
}

void target_close(struct target *target)
{
	if (unfinished == &target->output)
		unfinished = NULL;
	tc_output_close(&target->output);
}

int target_write(const struct reading *reading, struct cli *cli, const char *path,
		 const struct tc_buf *text)
{
	TC_AUTO(target_close) struct target target = TARGET_INIT;
	struct tc_error *err = &cli->err;

	if (tc_buf_check(text, err) || target_open_file(&target, reading, cli, path))
		return -1;
	if (tc_write_all(target.fd, text->data, text->size))
		return tc_fail_errno(err, "cannot write to %s", target.output.path);
	return target_commit(&target, err);
}
