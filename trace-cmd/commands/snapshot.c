#include "base/metadata.h"
#include "cli.h"
#include "control/print.h"
#include "kernel/buffers.h"

static const struct cli_option options[] = {
	{ 's', NULL, NULL, "take a snapshot" },
	{ 'r', NULL, NULL, "empty the snapshot" },
	{ 'f', NULL, NULL, "free the snapshot's memory" },
	{ 'c', NULL, "CPU", "act on this CPU only" },
	{ 'B', NULL, "NAME", "act on this instance" },
	{ 0 },
};

static int run(struct cli *cli)
{
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	TC_AUTO_BUF struct tc_buf file = { 0 };
	const char *instance = TC_TOP;
	int action = 0;
	uint64_t cpu = UINT64_MAX;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		if (id == 'B')
			instance = cli->value;
		else if (id == 'c' && cli_unsigned(cli, 0, TC_MAX_CPUS - 1, &cpu))
			return -1;
		else if (id != 'c' && action)
			return cli_usage_error(cli, "give only one of -s, -r and -f");
		else if (id != 'c')
			action = id;
	}
	if (cli_limit_operands(cli, 0) || tc_tracefs_open(&fs, &cli->err) ||
	    tc_tracefs_require_instance(&fs, instance, &cli->err) ||
	    tc_tracefs_cpu_file(&fs, (int64_t)cpu, "snapshot", &file, &cli->err))
		return -1;
	if (!action)
		return print_control_file(&fs, instance, tc_buf_text(&file), &cli->err);
	if (tc_buffer_snapshot(&fs, instance, tc_buf_text(&file),
			       action == 's'   ? TC_SNAPSHOT_TAKE
			       : action == 'r' ? TC_SNAPSHOT_EMPTY
					       : TC_SNAPSHOT_FREE,
			       &cli->err) == 0)
		return 0;
	if (cli->err.code == EINVAL && cpu != UINT64_MAX)
		return tc_hint(&cli->err, "This kernel cannot do that for one CPU: leave out -c.");
	return -1;
}

const struct cli_command snapshot_command = {
	.name = "snapshot",
	.group = CLI_GROUP_CONTROL,
	.summary = "take, show or free a snapshot of the kernel's buffer",
	.options = { options },
	.run = run,
};
