/* A DuckDB table function that gives the rows of one scratch file after another. */
#pragma once

#include "base/buf_queue.h"
#include "table/duckdb.h"
#include "table/tables.h"

/* In a scratch file, this comes before each record. */
struct tc_stored_row {
	uint64_t time;
	const struct tc_comm *task;
	uint64_t size : 24, cpu : 14, buffer : 26;
};

static inline void tc_feed_store_row(struct tc_buf *out, const struct tc_row *row)
{
	const struct tc_stored_row stored = { row->time, row->task, row->size & 0xffffff,
					      row->cpu & 0x3fff, row->buffer->index & 0x3ffffff };

	_Static_assert(TC_MAX_PAGE_SIZE <= 1 << 24 && TC_MAX_CPUS <= 1 << 14,
		       "a stored row is too narrow");
	tc_buf_add(out, &stored, sizeof(stored));
	tc_buf_add(out, row->data, row->size);
}

struct tc_feed {
	const struct tc_duckdb *duckdb;
	const struct tc_tables *tables;
	/* Set these before each query. The rows come from the queue, if there is one. */
	struct tc_table *table;
	struct tc_buf_queue *queue;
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
