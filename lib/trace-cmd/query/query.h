/* SQL over traces, or over a folder of Parquet files, on DuckDB. */
#pragma once

#include "stream/selection.h"

enum tc_result_format {
	TC_RESULT_TEXT,
	TC_RESULT_CSV,
	TC_RESULT_JSON,
};

struct tc_query_options {
	/* One of these two. Each table that is loaded walks the selection's stream anew. */
	struct tc_selection *selection;
	const char *folder;

	enum tc_result_format format;
	int fd;		       /* for results */
	uint64_t memory_limit; /* of DuckDB, beyond which it uses the disk; 0 for its default */
	const struct tc_log *log;
};

struct tc_query;

struct tc_query *tc_query_open(const struct tc_query_options *options, struct tc_error *err);
void tc_query_close(struct tc_query *query);

/* Runs each statement of SQL and prints its rows. It stops at the first that fails. */
int tc_query_run(struct tc_query *query, const char *sql, struct tc_error *err);
/* Makes the statement that is running fail soon. A signal handler may call it. */
void tc_query_interrupt(struct tc_query *query);
/* Prints the columns of the model's tables, and of each kind of event that has rows. */
int tc_query_describe(struct tc_query *query, struct tc_error *err);

/* The semicolon that ends the first statement of SQL, or NULL. */
const char *tc_sql_statement_end(const char *sql);
/* Appends the file that a COPY writes, if SQL is one. */
void tc_sql_copy_target(const char *sql, struct tc_buf *path);
/* Whether SQL has only spaces and comments. */
bool tc_sql_is_blank(const char *sql);
/* Whether these are its first words, in any letter case. SECOND may be NULL. */
bool tc_sql_starts_with(const char *sql, const char *first, const char *second);
