#include "rewrite/convert.h"

#include <fcntl.h>

#include "base/io.h"
#include "cli.h"
#include "container/output.h"
#include "files/written.h"
#include "import/import.h"

#define LARGEST_KALLSYMS (256 * TC_MIB)

enum {
	OPTION_FILE_VERSION = CLI_LONG_ONLY,
	OPTION_COMPRESSION,
	OPTION_KALLSYMS
};

static const struct cli_option options[] = {
	{ 'i', NULL, "FILE", "read FILE (default: trace.dat)" },
	{ 'o', NULL, "FILE", "write FILE, which may also be the operand" },
	{ OPTION_FILE_VERSION, "file-version", "N", "write version 6 or 7 (default: 7)" },
	{ OPTION_COMPRESSION, "compression", "NAME", "zstd, zlib, none or any (default: any)" },
	{ OPTION_KALLSYMS, "kallsyms", "FILE",
	  "name the kernel's addresses in a perf.data from FILE" },
	{ 0 },
};

/* A trace.dat never holds all that a perf.data, a log or an archive did. */
static int check_output(const char *input, const char *output, struct tc_error *err)
{
	struct tc_error ignored;
	struct tc_reader *plain;

	if (tc_same_file(tc_input_path(input), output)) {
		plain = tc_reader_open(output, &ignored);
		tc_reader_free(plain);
		if (plain)
			return 0;
	} else if (!tc_is_foreign_trace(output)) {
		return 0;
	}
	tc_error_set(err, EEXIST, "%s is no plain trace.dat, and would be overwritten", output);
	return tc_hint(err, "Name the trace with -i, and another file with -o.");
}

static int run(struct cli *cli)
{
	const char *input = "trace.dat", *output = NULL, *compression = NULL;
	TC_AUTO_BUF struct tc_buf symbols = { 0 };
	const char *kallsyms = NULL;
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
		else if (id == OPTION_KALLSYMS)
			kallsyms = cli->value;
		else if (cli_unsigned(cli, 6, 7, &version))
			return -1;
	}
	if (cli_limit_operands(cli, output ? 0 : 1))
		return -1;
	if (!output && !cli->operand_count)
		return cli_usage_error(cli, "name the file to write, with -o");
	output = output ? output : cli->operands[0];
	if (tc_file_format_choose(&format, (unsigned)version, compression, &cli->err) ||
	    (kallsyms && tc_read_file(AT_FDCWD, kallsyms, LARGEST_KALLSYMS, &symbols, &cli->err)))
		return -1;
	reader = tc_import_open(input, &(struct tc_import_options){ &cli->log, &symbols },
				&cli->err);
	if (!reader)
		return -1;
	result = check_output(input, output, &cli->err);
	if (!result)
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
	.summary = "make a trace.dat, of any version and compression, from any trace",
	.operands = "[OUTPUT]",
	.options = { options },
	.run = run,
};
