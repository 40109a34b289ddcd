#include "query/query.h"

#include <signal.h>
#include <sys/stat.h>

#include "base/cpus.h"
#include "base/io.h"
#include "base/text.h"
#include "import/import.h"
#include "report/inputs.h"
#include "table/duckdb.h"

#define LONGEST_SCRIPT (16 * TC_MIB)
#define BYTE_ORDER_MARK "\ufeff"

enum {
	OPTION_CSV = CLI_LONG_ONLY,
	OPTION_JSON,
	OPTION_TABLES,
	OPTION_MEMORY,
};

static const struct cli_option options[] = {
	{ OPTION_TABLES, "tables", NULL, "list the tables, with their sizes and columns" },
	{ OPTION_CSV, "csv", NULL, "print CSV" },
	{ OPTION_JSON, "json", NULL, "print a JSON object for each row" },
	{ OPTION_MEMORY, "memory", "MIB",
	  "sort and join on disk beyond so much memory (default: 1024)" },
	{ 0 },
};

struct request {
	struct reading reading;
	struct tc_query_options options;
	struct tc_query *query;
	const char *sql; /* NULL: from standard input */
	uint64_t memory_mib;
	bool lists_tables, chooses_events;
};

static void free_request(struct request *request)
{
	tc_query_close(request->query);
	reading_free(&request->reading);
}

static int take_option(struct request *request, struct cli *cli, int id)
{
	switch (id) {
	case OPTION_TABLES:
		request->lists_tables = true;
		return 0;
	case OPTION_CSV:
	case OPTION_JSON:
		if (request->options.format == (id == OPTION_CSV ? TC_RESULT_JSON : TC_RESULT_CSV))
			return cli_usage_error(cli, "--csv and --json do not go together");
		request->options.format = id == OPTION_CSV ? TC_RESULT_CSV : TC_RESULT_JSON;
		return 0;
	case OPTION_MEMORY:
		return cli_unsigned(cli, 64, TC_MIB, &request->memory_mib);
	default:
		request->chooses_events |= id != 'i';
		return reading_option(&request->reading, cli, id);
	}
}

/* No statement is a single word, and none names a file. */
static bool is_sql(const char *operand)
{
	return operand[strcspn(operand, " \t\n(")] && access(operand, F_OK) != 0;
}

static int open_inputs(struct request *request, struct cli *cli)
{
	struct reading *reading = &request->reading;
	const size_t count = reading->inputs.count + (size_t)cli->operand_count;
	struct stat status;

	for (size_t i = 0; i < count; i++) {
		const char *path = i < reading->inputs.count
					   ? reading->inputs.items[i].path
					   : cli->operands[i - reading->inputs.count];

		if (strcmp(path, "-") == 0 && !request->sql && !request->lists_tables)
			return cli_usage_error(cli, "with a trace on standard input, give the SQL "
						    "as the first operand");
		if (stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
		    !tc_is_trace_folder(path))
			request->options.folder = path;
	}
	if (request->options.folder && (count > 1 || request->chooses_events))
		return cli_usage_error(cli,
				       "the folder %s is read alone, and without options that "
				       "choose events or times",
				       request->options.folder);
	if (request->options.folder)
		return 0;
	if (tc_duckdb_preload(&cli->err) || reading_open(reading, cli))
		return -1;
	tc_stream_set_readers(reading->stream, tc_usable_cpus() - 1);
	request->options.selection = reading->selection;
	return 0;
}

static int run_script(struct tc_query *query, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf script = { 0 };
	const char *sql;

	if (tc_read_fd(STDIN_FILENO, "standard input", LONGEST_SCRIPT, &script, err))
		return -1;
	sql = tc_buf_text(&script);
	if (strlen(sql) != script.size || tc_sql_is_blank(sql)) {
		tc_error_set(err, EINVAL, "standard input holds no SQL in UTF-8");
		return tc_hint(err, "Give a query as the first operand, such as 'FROM tasks'.");
	}
	return tc_query_run(
		query, sql + (tc_starts_with(sql, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
		err);
}

static bool is_finished(const char *sql)
{
	for (const char *end; (end = tc_sql_statement_end(sql));)
		sql = end + 1;
	return tc_sql_is_blank(sql);
}

static bool is_command(const char *line, const char *command)
{
	return tc_starts_with(line, command) && is_finished(line + strlen(command));
}

/* The query of the prompt. */
static struct tc_query *volatile interruptible;

static void interrupt(TC_UNUSED int signal_number)
{
	if (interruptible)
		tc_query_interrupt(interruptible);
}

static void converse(struct request *request, struct cli *cli)
{
	TC_AUTO_BUF struct tc_buf sql = { 0 };
	TC_AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	bool has_warned = false;

	fputs("End a statement with ;  .tables lists the tables, and .quit or Ctrl-D leaves.\n",
	      stderr);
	for (;;) {
		struct tc_error err = { 0 };

		fputs(sql.size ? "...> " : "sql> ", stderr);
		if (getline(&line, &capacity, stdin) < 0) {
			if (feof(stdin) || errno != EINTR)
				break;
			clearerr(stdin);
			tc_buf_free(&sql);
			fputc('\n', stderr);
			continue;
		}
		if (!sql.size && is_command(line, ".quit"))
			return;
		tc_buf_add_text(&sql,
				!sql.size && is_command(line, ".tables") ? "SHOW TABLES;" : line);
		if (!is_finished(tc_buf_text(&sql)))
			continue;
		if (tc_buf_check(&sql, &err) ||
		    tc_query_run(request->query, tc_buf_text(&sql), &err)) {
			cli_report(&err);
		} else if (!has_warned && !request->options.folder) {
			/* Losses and damage should be known with the first answer, and not only on
			 * leaving. */
			has_warned = true;
			if (reading_finish(&request->reading, cli))
				cli_report(&cli->err);
		}
		tc_buf_free(&sql);
	}
	fputc('\n', stderr);
}

static int answer(struct request *request, struct cli *cli)
{
	struct tc_error *err = &cli->err;

	if (request->lists_tables)
		return tc_query_describe(request->query, err);
	if (request->sql)
		return tc_query_run(request->query, request->sql, err);
	if (!isatty(STDIN_FILENO))
		return run_script(request->query, err);
	/* Ctrl-C drops a statement, and not the tables that have been read. */
	interruptible = request->query;
	sigaction(SIGINT, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	converse(request, cli);
	signal(SIGINT, SIG_DFL);
	interruptible = NULL;
	return 0;
}

static int run(struct cli *cli)
{
	TC_AUTO(free_request)
	struct request request = { .options = { .fd = STDOUT_FILENO, .log = &cli->log },
				   .memory_mib = 1024 };

	/* SQL that starts with a line of comment is no option. */
	for (int i = 1; i < cli->argc; i++)
		if (tc_starts_with(cli->argv[i], "--") && strchr(cli->argv[i], '\n'))
			cli->argv[i] = strchr(cli->argv[i], '\n');
	for (int id; (id = cli_next(cli)) != CLI_END;)
		if (take_option(&request, cli, id))
			return -1;
	for (int i = 0; i < cli->operand_count && !request.sql; i++) {
		if (!is_sql(cli->operands[i]))
			continue;
		request.sql = cli->operands[i];
		memmove((void *)&cli->operands[i], (void *)&cli->operands[i + 1],
			(size_t)(--cli->operand_count - i) * sizeof(char *));
	}
	if (request.sql && request.lists_tables)
		return cli_usage_error(cli, "--tables takes no query");
	request.options.memory_limit = request.memory_mib * TC_MIB;
	/* What DuckDB writes, for COPY or for lack of memory, is as private as a trace. */
	umask(077);
	if (open_inputs(&request, cli) ||
	    !(request.query = tc_query_open(&request.options, &cli->err)) || answer(&request, cli))
		return -1;
	return request.options.folder ? 0 : reading_finish(&request.reading, cli);
}

const struct cli_command query_command = {
	.name = "query",
	.group = CLI_GROUP_READ,
	.summary = "ask a trace or a dataset anything, in SQL",
	.operands = "['SQL'] [FILE...]",
	.options = { reading_input_options, options, reading_selection_options,
		     reading_time_options, cli_verbose_options },
	.run = run,
};
