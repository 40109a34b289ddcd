/* A DuckDB table function that gives the rows of one scratch file after another. */
#pragma once

#include "table/duckdb.h"
#include "table/tables.h"

/* In a scratch file, each struct tc_row is followed by its record. */
struct tc_feed {
	const struct tc_duckdb *duckdb;
	/* Set these two before each query. */
	const struct tc_table *table;
	int fd;

	struct tc_buf input;
	size_t used;
	TC_ARRAY(struct tc_row) rows;
	struct tc_buf text, cleaned;
	struct tc_error err;
};

/* Lets queries on CONNECTION read from NAME(). */
int tc_feed_register(struct tc_feed *feed, void *connection, const char *name,
		     struct tc_error *err);
void tc_feed_free(struct tc_feed *feed);
