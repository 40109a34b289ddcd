#include <inttypes.h>

#include "base/flush.h"
#include "base/random.h"
#include "base/text.h"
#include "container/output.h"
#include "query/result.h"
#include "query/state.h"

/* DuckDB's numbers for these. */
enum {
	STATEMENT_SELECT = 1,
	STATEMENT_EXPLAIN = 4,
	STATEMENT_LOAD = 21,
	STATEMENT_MULTI = 27,
	STATEMENT_UPDATE_EXTENSIONS = 29,
	RETURNS_ROWS = 3,
};

enum {
	TYPE_DOUBLE = 11, /* the smaller numbers come before it */
	TYPE_HUGEINT = 16,
	TYPE_DECIMAL = 19,
	TYPE_LIST = 24,
	TYPE_STRUCT = 25,
	TYPE_MAP = 26,
	TYPE_UHUGEINT = 32,
	TYPE_ARRAY = 33,
};

struct statement {
	struct tc_query *query;
	void *prepared;
	struct tc_duckdb_result rows;
	struct tc_result *result;
	struct tc_buf
		*casts; /* the list of a SELECT that turns each of the result's columns into text */
};

typedef int select_handler(struct statement *statement, struct tc_error *err);

static int configure(struct tc_query *query, struct tc_error *err)
{
	const char *folder = secure_getenv("TMPDIR");
	TC_AUTO_BUF struct tc_buf sql = { 0 }, spill = { 0 };

	/* DuckDB makes this folder only if it runs out of memory, and removes it. */
	tc_buf_printf(&spill, "%s/trace-cmd-%016" PRIx64, folder && *folder ? folder : "/var/tmp",
		      tc_random_id());
	tc_buf_add_text(
		&sql,
		"SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;"
		"SET disabled_filesystems = 'HTTPFileSystem,S3FileSystem,HuggingFaceFileSystem';"
		"SET temp_directory = ");
	tc_sql_quote(&sql, '\'', tc_buf_text(&spill));
	/* ATTACH loads some extensions whatever those say, so there is no place to keep or find
	 * any. */
	tc_buf_add_text(&sql, "; SET extension_directory = '/dev/null/extensions';"
			      "SET custom_extension_repository = '/dev/null/extensions'");
	if (query->options.memory_limit)
		tc_buf_printf(&sql, "; SET memory_limit = '%" PRIu64 "B'",
			      query->options.memory_limit);
	tc_buf_add_text(&sql, "; SET lock_configuration = true");
	sql.failed |= spill.failed;
	return tc_duckdb_run(&query->duckdb, query->connection, &sql, err);
}

static int start(struct tc_query *query, struct tc_error *err)
{
	if (tc_duckdb_load(&query->duckdb, err))
		return -1;
	if (query->duckdb.open(NULL, &query->database) ||
	    query->duckdb.connect(query->database, &query->connection))
		return tc_fail(err, EIO, "cannot start DuckDB");
	if (configure(query, err))
		return -1;
	return (query->options.folder ? tc_query_open_folder : tc_query_add_relations)(query, err);
}

struct tc_query *tc_query_open(const struct tc_query_options *options, struct tc_error *err)
{
	struct tc_query *query = tc_allocate(sizeof(*query), err);

	if (!query)
		return NULL;
	query->options = *options;
	pthread_mutex_init(&query->lock, NULL);
	if (start(query, err) == 0)
		return query;
	tc_query_close(query);
	return NULL;
}

void tc_query_close(struct tc_query *query)
{
	if (!query)
		return;
	if (query->connection)
		query->duckdb.disconnect(&query->connection);
	if (query->database)
		query->duckdb.close(&query->database);
	tc_relations_free(&query->relations);
	tc_strings_free(&query->files);
	tc_strings_free(&query->views);
	tc_buf_free(&query->pattern);
	pthread_mutex_destroy(&query->lock);
	free(query);
}

void tc_query_interrupt(struct tc_query *query)
{
	__atomic_store_n(&query->interrupted, true, __ATOMIC_RELAXED);
	query->duckdb.interrupt(query->connection);
}

/* DuckDB does not know our tables until they are named, so its own suggestion is of no use. */
static int fail_no_table(const struct tc_query *query, const char *after, struct tc_error *err)
{
	const char *end = strstr(after, " does not exist");
	TC_AUTO_FREE char *name = strndup(after, end ? (size_t)(end - after) : 0);
	struct tc_suggestion suggestion = { name };

	if (!name)
		return tc_fail_memory(err);
	for (size_t i = 0; i < query->relations.all.count; i++)
		tc_suggestion_offer(&suggestion, query->relations.all.items[i]->name);
	for (size_t i = 0; i < query->files.count; i++)
		tc_suggestion_offer(&suggestion, query->files.items[i]);
	tc_error_set(err, ENOENT, "there is no table %s", name);
	return suggestion.best ? tc_hint(err, "Did you mean %s?", suggestion.best)
			       : tc_hint(err, "trace-cmd query --tables lists them.");
}

static int fail_as_told(struct tc_query *query, const char *why, struct tc_error *err)
{
	static const char no_table[] = "Catalog Error: Table with name ";
	static const char wrapping[] = "closed pending query result\nError: ";

	if (query->scan_err.message[0]) {
		*err = query->scan_err;
		query->scan_err = (struct tc_error){ 0 };
		return -1;
	}
	why = why ? why : "DuckDB failed, and gave no reason";
	if (strstr(why, wrapping))
		why = strstr(why, wrapping) + strlen(wrapping);
	if (tc_starts_with(why, no_table))
		return fail_no_table(query, why + strlen(no_table), err);
	if (strstr(why, "INSTALL ")) {
		tc_error_set(err, EPERM, "%.*s", (int)strcspn(why, "\n"), why);
		return tc_hint(err, "A query loads no extension and uses no network. "
				    "Export Parquet, and use DuckDB's own program for that.");
	}
	return tc_fail(err, EINVAL, "%s", why);
}

static void free_statement(struct statement *statement)
{
	statement->query->duckdb.destroy_result(&statement->rows);
	statement->query->duckdb.destroy_prepare(&statement->prepared);
}

static int execute(struct statement *statement, bool streaming, struct tc_error *err)
{
	const struct tc_duckdb *duckdb = &statement->query->duckdb;

	if ((streaming ? duckdb->execute_prepared_streaming
		       : duckdb->execute_prepared)(statement->prepared, &statement->rows))
		return fail_as_told(statement->query, duckdb->result_error(&statement->rows), err);
	return 0;
}

static struct tc_bytes text_at(const struct tc_duckdb *duckdb, void *chunk, size_t column,
			       uint64_t row)
{
	void *vector = duckdb->data_chunk_get_vector(chunk, column);
	const uint64_t *valid = duckdb->vector_get_validity(vector);
	const struct tc_duckdb_string *string =
		(struct tc_duckdb_string *)duckdb->vector_get_data(vector) + row;

	if (valid && !(valid[row / 64] >> row % 64 & 1))
		return (struct tc_bytes){ 0 };
	return (struct tc_bytes){ (const uint8_t *)(string->size > sizeof(string->short_text)
							    ? string->text
							    : string->short_text),
				  string->size };
}

/*
 * A thread of DuckDB that fails interrupts the others, and a stream of rows may then tell only of
 * that. A run that is no stream tells the cause.
 */
static int fail_with_cause(struct statement *statement, struct tc_error *err)
{
	struct tc_query *query = statement->query;

	if (!tc_starts_with(err->message, "INTERRUPT") ||
	    __atomic_load_n(&query->interrupted, __ATOMIC_RELAXED))
		return -1;
	query->duckdb.destroy_result(&statement->rows);
	execute(statement, false, err);
	return -1;
}

static int print_rows(struct statement *statement, struct tc_error *err)
{
	const struct tc_duckdb *duckdb = &statement->query->duckdb;
	struct tc_result *result = statement->result;
	int status = execute(statement, true, err);
	const char *why;

	for (void *chunk; !status && (chunk = duckdb->fetch_chunk(statement->rows));) {
		const uint64_t rows = duckdb->data_chunk_get_size(chunk);

		for (uint64_t row = 0; row < rows; row++)
			for (size_t i = 0; !status && i < result->columns.count; i++)
				status = tc_result_add_cell(result, text_at(duckdb, chunk, i, row),
							    err);
		duckdb->destroy_data_chunk(&chunk);
	}
	if (!status && (why = duckdb->result_error(&statement->rows)))
		status = fail_as_told(statement->query, why, err);
	return status ? fail_with_cause(statement, err) : tc_result_finish(result, err);
}

static enum tc_cell_kind kind_of(int type, enum tc_result_format format)
{
	if (type == TC_DUCKDB_BOOLEAN)
		return TC_CELL_JSON;
	if (type == TYPE_LIST || type == TYPE_STRUCT || type == TYPE_MAP || type == TYPE_ARRAY)
		return format == TC_RESULT_JSON ? TC_CELL_JSON : TC_CELL_TEXT;
	return (type >= TC_DUCKDB_INT8 && type <= TYPE_DOUBLE) || type == TYPE_HUGEINT ||
			       type == TYPE_DECIMAL || type == TYPE_UHUGEINT
		       ? TC_CELL_NUMBER
		       : TC_CELL_TEXT;
}

static int take_column(struct statement *statement, const char *name, int type,
		       struct tc_error *err)
{
	const enum tc_cell_kind kind = kind_of(type, statement->result->format);
	const size_t before = statement->result->columns.count;

	tc_buf_printf(statement->casts, "%s %s(#%zu)::VARCHAR", before ? "," : "SELECT",
		      kind == TC_CELL_JSON && type != TC_DUCKDB_BOOLEAN ? "to_json" : "",
		      before + 1);
	return tc_result_add_column(statement->result, name ? name : "", kind, err);
}

/* DuckDB 2 keeps a PIVOT as one statement, whose columns are known only once it has run. */
static int run_for_columns(struct statement *statement, struct tc_error *err)
{
	const struct tc_duckdb *duckdb = &statement->query->duckdb;
	struct tc_duckdb_result *rows = &statement->rows;
	int status = execute(statement, false, err);

	for (uint64_t i = 0; !status && duckdb->result_return_type(*rows) == RETURNS_ROWS &&
			     i < duckdb->column_count(rows);
	     i++)
		status = take_column(statement, duckdb->column_name(rows, i),
				     duckdb->column_type(rows, i), err);
	return status;
}

static int take_columns(struct statement *statement, struct tc_error *err)
{
	const struct tc_duckdb *duckdb = &statement->query->duckdb;
	void *prepared = statement->prepared;
	int status = 0;

	if (duckdb->prepared_statement_type(prepared) == STATEMENT_MULTI)
		return run_for_columns(statement, err);
	for (uint64_t i = 0; !status && i < duckdb->prepared_statement_column_count(prepared);
	     i++) {
		char *name = duckdb->prepared_statement_column_name(prepared, i);

		status = take_column(statement, name,
				     duckdb->prepared_statement_column_type(prepared, i), err);
		duckdb->free(name);
	}
	return status;
}

/* The second column holds the plan, already drawn. */
static int print_plan(struct statement *statement, struct tc_error *err)
{
	const struct tc_duckdb *duckdb = &statement->query->duckdb;
	TC_AUTO_BUF struct tc_buf out = { 0 };

	for (void *chunk; (chunk = duckdb->fetch_chunk(statement->rows));
	     duckdb->destroy_data_chunk(&chunk)) {
		for (uint64_t row = 0; row < duckdb->data_chunk_get_size(chunk); row++) {
			const struct tc_bytes plan = text_at(duckdb, chunk, 1, row);

			tc_add_printable(&out, (const char *)plan.data, plan.size);
		}
	}
	return tc_flush(statement->query->options.fd, &out, err);
}

static int run_part(struct statement statement, void *parts, uint64_t index,
		    select_handler *on_select, struct tc_error *err)
{
	TC_AUTO(free_statement) struct statement part = statement;
	const struct tc_duckdb *duckdb = &part.query->duckdb;

	if (duckdb->prepare_extracted_statement(part.query->connection, parts, index,
						&part.prepared))
		return fail_as_told(part.query, duckdb->prepare_error(part.prepared), err);
	switch (duckdb->prepared_statement_type(part.prepared)) {
	case STATEMENT_SELECT:
	case STATEMENT_MULTI:
		return on_select(&part, err);
	case STATEMENT_EXPLAIN:
		return execute(&part, false, err) ? -1 : print_plan(&part, err);
	case STATEMENT_LOAD:
	case STATEMENT_UPDATE_EXTENSIONS:
		tc_error_set(err, EPERM, "a query may not install or load extensions");
		return tc_hint(err, "Export Parquet, and use DuckDB's own program for that.");
	default:
		if (execute(&part, false, err))
			return -1;
		if (duckdb->result_return_type(part.rows) == RETURNS_ROWS)
			return tc_fail(err, EINVAL,
				       "the statement has run, but only the rows of a SELECT can "
				       "be printed");
		return 0;
	}
}

/* DuckDB makes several statements of some, such as PIVOT, and may put a transaction round them. */
static int run_parts(struct statement statement, const char *sql, select_handler *on_select,
		     struct tc_error *err)
{
	struct tc_query *query = statement.query;
	const struct tc_duckdb *duckdb = &query->duckdb;
	void *parts = NULL;
	const uint64_t count = duckdb->extract_statements(query->connection, sql, &parts);
	int status = count ? 0 : fail_as_told(query, duckdb->extract_statements_error(parts), err);

	for (uint64_t i = 0; !status && i < count; i++)
		status = run_part(statement, parts, i, on_select, err);
	if (status && count > 1)
		duckdb->query(query->connection, "ROLLBACK", NULL);
	duckdb->destroy_extracted(&parts);
	return status;
}

static int protect_traces(const struct tc_query *query, const char *sql, struct tc_error *err)
{
	const struct tc_stream *stream = query->relations.stream;
	TC_AUTO_BUF struct tc_buf target = { 0 };

	tc_sql_copy_target(sql, &target);
	for (size_t i = 0; stream && target.size && i < tc_stream_trace_count(stream); i++) {
		if (!tc_same_file(tc_buf_text(&target), tc_stream_trace(stream, i)->path))
			continue;
		tc_error_set(err, EEXIST, "%s is the trace being read, and would be overwritten",
			     tc_buf_text(&target));
		return tc_hint(err, "Copy to another file.");
	}
	return tc_buf_check(&target, err);
}

/* A SELECT as typed gives the names and types. It is then run inside one that makes all text. */
static int run_statement(struct tc_query *query, const char *sql, struct tc_error *err)
{
	TC_AUTO(tc_result_free)
	struct tc_result result = { query->options.format, query->options.fd };
	TC_AUTO_BUF struct tc_buf outer = { 0 };
	const struct statement statement = { query, .result = &result, .casts = &outer };

	if (tc_sql_is_blank(sql))
		return 0;
	if (tc_sql_starts_with(sql, "show", "tables"))
		return tc_query_describe(query, err);
	if (tc_sql_starts_with(sql, "pragma", NULL))
		return tc_fail(err, EINVAL,
			       "PRAGMA does not work here: use DESCRIBE, or a function such as "
			       "pragma_version()");
	if (protect_traces(query, sql, err) || tc_query_add_views(query, sql, err) ||
	    run_parts(statement, sql, take_columns, err))
		return -1;
	if (!result.columns.count)
		return 0;
	tc_buf_printf(&outer, " FROM (\n%s\n)", sql);
	return tc_buf_check(&outer, err)
		       ? -1
		       : run_parts(statement, tc_buf_text(&outer), print_rows, err);
}

int tc_query_run(struct tc_query *query, const char *sql, struct tc_error *err)
{
	__atomic_store_n(&query->interrupted, false, __ATOMIC_RELAXED);
	while (*sql) {
		const char *end = tc_sql_statement_end(sql);
		TC_AUTO_FREE char *first = strndup(sql, end ? (size_t)(end - sql) : SIZE_MAX);

		if (!first)
			return tc_fail_memory(err);
		if (run_statement(query, first, err))
			return -1;
		sql = end ? end + 1 : "";
	}
	return 0;
}
