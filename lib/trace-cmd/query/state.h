/* What the parts of a query share. */
#pragma once

#include <pthread.h>

#include "query/query.h"
#include "query/relations.h"

/* It takes the index of a relation. */
#define TC_SCAN_FUNCTION "trace_table"

struct tc_query {
	struct tc_query_options options;
	struct tc_duckdb duckdb;
	void *database, *connection;

	struct tc_relations relations;
	pthread_mutex_t lock;	  /* DuckDB starts scans on any thread */
	struct tc_error scan_err; /* why the latest table could not be loaded */
	bool interrupted;	  /* by the user, in this run; read and written atomically */

	/* Of a folder: its tables, sorted; those that have a view; the pattern before their names.
	 */
	struct tc_strings files, views;
	struct tc_buf pattern;
	bool is_dataset;
};

/* scan.c: makes the relations known to DuckDB. */
int tc_query_add_relations(struct tc_query *query, struct tc_error *err);

/* folder.c */
int tc_query_open_folder(struct tc_query *query, struct tc_error *err);
/* Makes a view of each of the folder's tables that SQL may name. */
int tc_query_add_views(struct tc_query *query, const char *sql, struct tc_error *err);
/* Appends PATH so that neither glob(3) nor DuckDB takes it for a pattern or a URL. */
void tc_add_literal_path(struct tc_buf *out, const char *path);
