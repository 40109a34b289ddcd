#include "base/io.h"
#include "cli.h"
#include "sqlhist/triggers.h"

#define QUERY_LIMIT TC_MIB

static const struct cli_option options[] = {
	{ 'n', NULL, "NAME", "name of the synthetic event; Anonymous by default" },
	{ 'e', NULL, NULL, "carry the commands out, as well as printing them" },
	{ 'f', NULL, "FILE", "read the query from FILE; - is standard input" },
	{ 't', NULL, "DIR", "take the event formats from this copy of the tracing directory" },
	{ 'B', NULL, "NAME", "put a plain histogram in this instance" },
	{ 'm', NULL, "VARIABLE", "act only when VARIABLE reaches a new maximum" },
	{ 'c', NULL, "VARIABLE", "act only when VARIABLE changes" },
	{ 's', NULL, NULL, "the action is to take a snapshot" },
	{ 'T', NULL, NULL, "the action is to emit the event and take a snapshot" },
	{ 'S', NULL, "FIELD[,FIELD]", "the action is to save these fields of the end event" },
	{ 0 },
};

static void free_request(struct tc_sql_request *request)
{
	tc_strings_free(&request->saved_fields);
}

static int add_fields(struct cli *cli, struct tc_strings *fields)
{
	TC_AUTO_FREE char *copy = strdup(cli->value);

	for (char *rest = copy, *field; (field = strsep(&rest, ", "));)
		if (*field && tc_strings_add(fields, field, &cli->err))
			return -1;
	return fields->count ? 0 : cli_bad_value(cli, "the names of fields");
}

static int take_option(struct cli *cli, struct tc_sql_request *request, const char **file)
{
	switch (cli->option->id) {
	case 'n':
		request->name = cli->value;
		break;
	case 'f':
		*file = strcmp(cli->value, "-") == 0 ? "/dev/stdin" : cli->value;
		break;
	case 't':
		request->formats_dir = cli->value;
		break;
	case 'B':
		request->instance = cli->value;
		return tc_tracefs_check_instance_name(cli->value, &cli->err);
	case 'm':
	case 'c':
		if (request->variable)
			return cli_usage_error(cli, "give only one -m or -c");
		request->variable = cli->value;
		request->on_change = cli->option->id == 'c';
		break;
	case 'S':
		return add_fields(cli, &request->saved_fields);
	default:
		request->trace |= cli->option->id == 'T';
		request->snapshot = true;
	}
	return 0;
}

static int read_query(struct cli *cli, const char *file, struct tc_buf *query)
{
	if (!file == !cli->operand_count)
		return cli_usage_error(cli, "give the query either as operands or with -f");
	if (file && tc_read_file(AT_FDCWD, file, QUERY_LIMIT, query, &cli->err))
		return -1;
	for (int i = 0; i < cli->operand_count; i++)
		tc_buf_printf(query, "%s%s", i ? " " : "", cli->operands[i]);
	return tc_buf_check(query, &cli->err);
}

/* All of the commands, or none. */
static int execute(struct cli *cli, const struct tc_tracefs *fs,
		   const struct tc_sql_commands *commands)
{
	struct tc_journal *journal = tc_journal_open(fs, "trace-cmd sqlhist", &cli->log, &cli->err);
	struct tc_error undo_error;

	if (journal && tc_sql_execute(commands, journal, &cli->err) == 0) {
		tc_journal_keep(journal);
		return 0;
	}
	if (tc_journal_undo(journal, &undo_error))
		tc_warn(&cli->log, "%s", undo_error.message);
	return -1;
}

static void print_commands(const struct tc_sql_commands *commands, const char *tracing_dir)
{
	const char *instance = commands->instance;

	/* Upstream words a plain histogram, which is one command, with a single '>'. */
	for (size_t i = 0; i < commands->texts.count; i++) {
		fputs("echo '", stdout);
		for (const char *c = commands->texts.items[i]; *c; c++)
			printf(*c == '\'' ? "'\\%c'" : "%c", *c);
		printf("' %s %s%s%s/%s\n", commands->texts.count > 1 ? ">>" : ">", tracing_dir,
		       *instance ? "/instances/" : "", instance, commands->files.items[i]);
	}
}

static int run(struct cli *cli)
{
	TC_AUTO(free_request)
	struct tc_sql_request request = { .name = "Anonymous", .instance = TC_TOP };
	TC_AUTO(tc_sql_commands_free) struct tc_sql_commands commands = { 0 };
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	TC_AUTO_BUF struct tc_buf query = { 0 };
	bool acts, executes = false;
	const char *file = NULL;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		if (id == 'e')
			executes = true;
		else if (take_option(cli, &request, &file))
			return -1;
	}
	acts = request.snapshot || request.saved_fields.count;
	if (acts && !request.variable)
		return cli_usage_error(cli, "-s, -S and -T need -m or -c, to say when to act");
	request.trace |= !acts;
	if (read_query(cli, file, &query) ||
	    ((executes || !request.formats_dir) && tc_tracefs_open(&fs, &cli->err)))
		return -1;
	request.query = tc_buf_text(&query);
	if (!request.formats_dir)
		request.formats_dir = fs.path;
	if (tc_sql_compile(&request, &commands, &cli->err) ||
	    (executes && execute(cli, &fs, &commands)))
		return -1;
	print_commands(&commands, fs.path ? fs.path : TC_USUAL_TRACING_DIR);
	return 0;
}

const struct cli_command sqlhist_command = {
	.name = "sqlhist",
	.group = CLI_GROUP_CONTROL,
	.summary = "make a histogram or a synthetic event from an SQL query",
	.operands = "[QUERY...]",
	.options = { options },
	.run = run,
};
