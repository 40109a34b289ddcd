#include "rewrite/convert.h"

#include "cli.h"
#include "files/written.h"

enum {
	OPTION_FILE_VERSION = CLI_LONG_ONLY,
	OPTION_COMPRESSION
};

static const struct cli_option options[] = {
	{ 'i', NULL, "FILE", "read FILE (default: trace.dat)" },
	{ 'o', NULL, "FILE", "write FILE, which may also be the operand" },
	{ OPTION_FILE_VERSION, "file-version", "N", "write version 6 or 7 (default: 7)" },
	{ OPTION_COMPRESSION, "compression", "NAME", "zstd, zlib, none or any (default: any)" },
	{ 0 },
};

static int run(struct cli *cli)
{
	const char *input = "trace.dat", *output = NULL, *compression = NULL;
	struct tc_file_format format;
	struct tc_reader *reader;
	uint64_t version = 0;
	int id, result;

	while ((id = cli_next(cli)) != CLI_END) {
		if (id == 'i')
			input = cli->value;
		else if (id == 'o')
			output = cli->value;
		else if (id == OPTION_COMPRESSION)
			compression = cli->value;
		else if (cli_unsigned(cli, 6, 7, &version))
			return -1;
	}
	if (cli_limit_operands(cli, output ? 0 : 1))
		return -1;
	if (!output && !cli->operand_count)
		return cli_usage_error(cli, "name the file to write, with -o");
	output = output ? output : cli->operands[0];
	if (tc_file_format_choose(&format, (unsigned)version, compression, &cli->err))
		return -1;
	reader = tc_reader_open(input, &cli->err);
	if (!reader)
		return -1;
	result = tc_convert(reader, output, format, &cli->log, &cli->err);
	tc_reader_free(reader);
	if (result >= 0)
		describe_written_file(output);
	if (result > 0)
		tc_error_set_hint(&cli->err, "All that could be read is in %s.", output);
	return result ? -1 : 0;
}

const struct cli_command convert_command = {
	.name = "convert",
	.group = CLI_GROUP_FILES,
	.summary = "copy a trace into another file version or compression",
	.operands = "[OUTPUT]",
	.options = { options },
	.run = run,
};
