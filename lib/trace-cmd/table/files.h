/* A file for each table, filled side by side with one descriptor and in bounded memory. */
#pragma once

#include <limits.h>

#include "base/buf_queue.h"
#include "table/tables.h"

struct tc_table_file {
	struct tc_buf pending;
	const struct tc_table *table;
	bool created;
	struct tc_buf_queue *queue; /* if it is diverted */
};

struct tc_table_files {
	const char *folder, *extension;
	TC_ARRAY(struct tc_table_file) all; /* by table index */
	size_t memory;
	/*
	 * If set, it is asked before the first write of a table that fills a buffer. It may lend a
	 * queue to take the file's place, or give NULL.
	 */
	struct tc_buf_queue *(*divert)(void *context, const struct tc_table *table);
	void *context;
};

void tc_table_files_free(struct tc_table_files *files);

/* Lends the buffer to append the table's next row to. NULL on failure. */
struct tc_buf *tc_table_files_next(struct tc_table_files *files, const struct tc_table *table,
				   struct tc_error *err);
int tc_table_files_flush(struct tc_table_files *files, struct tc_error *err);

void tc_table_file_path(const struct tc_table_files *files, const struct tc_table *table,
			char path[PATH_MAX]);
