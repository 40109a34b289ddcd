/* trace-cmd recover: finishes what a killed recording or a crash left, on disk and in the kernel.
 */
#include "session/recover.h"

#include "cli.h"
#include "kernel/journal.h"
#include "record/outcome.h"
#include "session/extract.h"
#include "session/persistent.h"
#include "session/signals.h"

static const struct cli_option options[] = {
	{ 'o', NULL, "FILE", "write the one recording found to FILE" },
	{ 0 },
};

struct recovery {
	struct cli *cli;
	const char *output;
	struct tc_strings spools, boots;
	struct tc_tracefs fs; /* closed on a machine that has no journal and no lasting buffer */
	size_t done;
	bool failed;
};

static int find_spools(struct recovery *recovery)
{
	struct cli *cli = recovery->cli;

	if (!cli->operand_count && tc_recover_find(".", &recovery->spools, &cli->err))
		return -1;
	for (int i = 0; i < cli->operand_count; i++)
		if (tc_recover_find(cli->operands[i], &recovery->spools, &cli->err))
			return -1;
	return 0;
}

/* Whoever names a spool asks for that alone. */
static int find_boots(struct recovery *recovery)
{
	struct cli *cli = recovery->cli;
	const bool wanted = !cli->operand_count && !geteuid() && tc_persistent_may_exist();
	struct tc_error err;

	if ((wanted || tc_journal_any()) && tc_tracefs_open(&recovery->fs, &err))
		tc_warn(&cli->log, "the kernel is left as it is: %s", err.message);
	if (!wanted || !recovery->fs.path)
		return 0;
	return tc_recover_find_boots(&recovery->fs, &recovery->boots, &cli->err);
}

static int check_output(const struct recovery *recovery)
{
	const size_t count = recovery->spools.count + recovery->boots.count;

	if (!recovery->output || count <= 1)
		return 0;
	return cli_usage_error(
		recovery->cli, "-o takes one recording, but there are %zu, such as %s", count,
		recovery->spools.count ? recovery->spools.items[0] : recovery->boots.items[0]);
}

/* One failure does not stop the rest. The last is left for the program to print. */
static void note_failure(struct recovery *recovery, const struct tc_error *err)
{
	if (recovery->failed)
		cli_report(&recovery->cli->err);
	recovery->cli->err = *err;
	recovery->failed = true;
}

static bool was_named(const struct cli *cli, const char *path)
{
	for (int i = 0; i < cli->operand_count; i++)
		if (strcmp(cli->operands[i], path) == 0)
			return true;
	return false;
}

static void recover_spool(struct recovery *recovery, const char *path)
{
	const struct tc_log *log = &recovery->cli->log;
	struct tc_recording_result summary;
	struct tc_error err;
	const int made =
		tc_recover_spool(path, recovery->output, recovery->fs.path ? &recovery->fs : NULL,
				 log, &summary, &err);

	if (made > 0)
		recording_print_summary(&summary, false);
	else if (made == 0)
		fprintf(stderr, "Removed %s: its recording had not begun\n", path);
	else if (err.code == EBUSY && !was_named(recovery->cli, path))
		fprintf(stderr, "Left %s: its recording still runs\n", path);
	else
		note_failure(recovery, &err);
	recovery->done++;
}

static void recover_boot(struct recovery *recovery, const char *instance)
{
	const struct tc_output_plan output = { .path = recovery->output };
	struct tc_recording_result summary;
	struct tc_error err;

	tc_signals_block();
	if (tc_extract_earlier_boot(instance, &output, !output.path || !access(output.path, F_OK),
				    &recovery->cli->log, &summary, &err))
		note_failure(recovery, &err);
	else
		recording_print_summary(&summary, false);
	recovery->done++;
}

static void restore_kernel(struct recovery *recovery)
{
	struct tc_error err;
	const int undone = tc_journal_recover(&recovery->fs, &recovery->cli->log, &err);

	if (undone < 0)
		note_failure(recovery, &err);
	else if (undone)
		fputs("The kernel's tracing settings are back as they were\n", stderr);
	recovery->done += undone != 0;
}

static int recover(struct recovery *recovery)
{
	if (find_spools(recovery) || find_boots(recovery) || check_output(recovery))
		return -1;
	/* Files come first, since undoing can make the kernel forget the names of tasks. */
	for (size_t i = 0; i < recovery->spools.count; i++)
		recover_spool(recovery, recovery->spools.items[i]);
	for (size_t i = 0; i < recovery->boots.count; i++)
		recover_boot(recovery, recovery->boots.items[i]);
	if (recovery->fs.path)
		restore_kernel(recovery);
	if (!recovery->done)
		fputs("There is nothing to recover\n", stderr);
	return recovery->failed ? -1 : 0;
}

static int run(struct cli *cli)
{
	struct recovery recovery = { .cli = cli };
	int status;

	while (cli_next(cli) != CLI_END)
		recovery.output = cli->value;
	status = recover(&recovery);
	tc_strings_free(&recovery.spools);
	tc_strings_free(&recovery.boots);
	tc_tracefs_close(&recovery.fs);
	return status;
}

const struct cli_command recover_command = {
	.name = "recover",
	.group = CLI_GROUP_RECORD,
	.summary = "finish a recording that was killed, and put the kernel back",
	.operands = "[SPOOL|FOLDER...]",
	.options = { options, cli_verbose_options },
	.run = run,
};
