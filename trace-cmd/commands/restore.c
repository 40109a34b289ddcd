#include "rewrite/restore.h"

#include "cli.h"
#include "files/written.h"

static const struct cli_option options[] = {
	{ 'c', NULL, NULL, "write only the head, for a later restore -i" },
	{ 'i', NULL, "HEAD", "take the metadata from HEAD, instead of from this machine" },
	{ 'o', NULL, "FILE", "write FILE (default: trace.dat, or trace-partial.dat with -c)" },
	{ 't', NULL, "DIR", "take the metadata from DIR, a copy of tracefs" },
	{ 'k', NULL, "FILE", "take the symbols from FILE (default: /proc/kallsyms)" },
	{ 0 },
};

static int run(struct cli *cli)
{
	const char *head = NULL, *output = NULL, *folder = NULL, *kallsyms = NULL;
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { 0 };
	struct tc_file_format format = { 7, TC_COMPRESSION_ZSTD };
	bool only_head = false;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		if (id == 'c')
			only_head = true;
		else
			*(id == 'i'   ? &head
			  : id == 'o' ? &output
			  : id == 't' ? &folder
				      : &kallsyms) = cli->value;
	}
	if (head && (only_head || folder || kallsyms))
		return cli_usage_error(cli,
				       "-i gives the whole head, so it excludes -c, -t and -k");
	if (only_head && cli_limit_operands(cli, 0))
		return -1;
	if (!only_head && !cli->operand_count)
		return cli_usage_error(
			cli,
			"name the files of pages; after a recording died, use 'trace-cmd recover'");

	if (head ? tc_restore_read_head(head, &meta, &format, &cli->err)
		 : tc_restore_read_folder(folder, kallsyms, &meta, &cli->err))
		return -1;
	if (only_head)
		return tc_restore_write_head(&meta, output ? output : "trace-partial.dat",
					     &cli->log, &cli->err);
	output = output ? output : "trace.dat";
	if (tc_restore(&meta, format, cli->operands, (size_t)cli->operand_count, output, &cli->log,
		       &cli->err))
		return -1;
	describe_written_file(output);
	return 0;
}

const struct cli_command restore_command = {
	.name = "restore",
	.group = CLI_GROUP_FILES,
	.summary = "build a trace from files of raw pages",
	.operands = "[CPU-FILE...]",
	.options = { options },
	.run = run,
};
