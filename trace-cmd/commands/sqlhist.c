#include "base/io.h"
#include "cli.h"
#include "kernel/sql.h"
#include "kernel/tracefs.h"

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
	case 'e':
		request->execute = true;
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
	/* The parser takes a carriage return for a stray character. */
	for (size_t i = 0; i < query->size; i++)
		if (query->data[i] == '\r')
			query->data[i] = ' ';
	return 0;
}

static int run(struct cli *cli)
{
	TC_AUTO(free_request) struct tc_sql_request request = { .name = "Anonymous" };
	TC_AUTO_BUF struct tc_buf query = { 0 }, commands = { 0 };
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	const char *file = NULL;
	bool acts;

	while (cli_next(cli) != CLI_END)
		if (take_option(cli, &request, &file))
			return -1;
	acts = request.snapshot || request.saved_fields.count;
	if (acts && !request.variable)
		return cli_usage_error(cli, "-s, -S and -T need -m or -c, to say when to act");
	request.trace |= !acts;
	if (read_query(cli, file, &query) ||
	    ((request.execute || !request.formats_dir) && tc_tracefs_open(&fs, &cli->err)))
		return -1;
	request.query = tc_buf_text(&query);
	request.tracing_dir = fs.path ? fs.path : TC_USUAL_TRACING_DIR;
	if (!request.formats_dir)
		request.formats_dir = fs.path;
	if (tc_sql_run(&request, &commands, &cli->err))
		return -1;
	fputs(tc_buf_text(&commands), stdout);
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
