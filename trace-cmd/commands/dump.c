#include "container/dump.h"

#include "base/text.h"
#include "cli.h"
#include "import/import.h"
#include "rewrite/verify.h"

/* An option's id carries the parts that it asks for. */
#define PART(parts) (CLI_LONG_ONLY + (parts))

static const struct cli_option options[] = {
	{ 'i', NULL, "FILE", "read FILE, which may also be the operand (default: trace.dat)" },
	{ 'v', "validate", NULL, "read all of the file, and say whether it is sound" },
	{ PART(TC_DUMP_SUMMARY), "summary", NULL, "the size of each part (the default)" },
	{ PART(TC_DUMP_ALL), "all", NULL, "everything" },
	{ PART(TC_DUMP_HEAD_PAGE), "head-page", NULL, "the layout of a page" },
	{ PART(TC_DUMP_HEAD_EVENT), "head-event", NULL, "the layout of a record's header" },
	{ PART(TC_DUMP_FTRACE_FORMATS), "ftrace-events", NULL,
	  "the formats of ftrace's own events" },
	{ PART(TC_DUMP_SYSTEMS), "systems", NULL, "the event systems" },
	{ PART(TC_DUMP_EVENT_FORMATS), "events", NULL, "the formats of their events" },
	{ PART(TC_DUMP_KALLSYMS), "kallsyms", NULL, "the kernel's symbols" },
	{ PART(TC_DUMP_PRINTK), "printk", NULL, "the strings of trace_printk" },
	{ PART(TC_DUMP_CMDLINES), "cmd-lines", NULL, "the names of tasks" },
	{ PART(TC_DUMP_OPTIONS), "options", NULL, "the options" },
	{ PART(TC_DUMP_BUFFERS), "flyrecord", NULL, "where each CPU's pages lie" },
	{ PART(TC_DUMP_CLOCK), "clock", NULL, "the trace clock" },
	{ PART(TC_DUMP_STRINGS), "strings", NULL, "the descriptions of sections" },
	{ PART(TC_DUMP_SECTIONS), "sections", NULL, "the sections" },
	{ PART(TC_DUMP_MODULES), "modules", NULL, "the kernel's modules" },
	{ 0 },
};

static int run(struct cli *cli)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_first_damage damage = { 0 };
	TC_AUTO_CLOSE int fd = -1;
	const char *input = NULL;
	bool validates = false;
	unsigned parts = 0;
	int id, result;

	while ((id = cli_next(cli)) != CLI_END) {
		if (id == 'i')
			input = cli->value;
		else if (id == 'v')
			validates = true;
		else
			parts |= (unsigned)(id - CLI_LONG_ONLY);
	}
	if (cli_limit_operands(cli, input ? 0 : 1))
		return -1;
	if (!input)
		input = cli->operand_count ? cli->operands[0] : "trace.dat";

	fd = tc_import_file(input, &(struct tc_import_options){ &cli->log }, &damage, &cli->err);
	if (fd < 0)
		return -1;
	input = tc_input_path(input);
	result = tc_dump(fd, input, parts || validates ? parts : TC_DUMP_SUMMARY, &text, &cli->err);
	if (tc_check_damage(&damage, &cli->err))
		result = tc_context(&cli->err, "%s", input);
	if (!result && validates)
		result = tc_verify_fd(fd, input, &cli->err);
	if (!result && validates)
		tc_buf_printf(&text, "File %s is a valid trace-cmd file\n", input);
	tc_make_printable(&text);
	fputs(tc_buf_text(&text), stdout);
	return result ? -1 : tc_buf_check(&text, &cli->err);
}

const struct cli_command dump_command = {
	.name = "dump",
	.group = CLI_GROUP_FILES,
	.summary = "show a trace file's metadata and layout, or check it",
	.operands = "[FILE]",
	.options = { options, cli_verbose_options },
	.run = run,
};
