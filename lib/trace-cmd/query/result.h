/* Prints rows whose cells DuckDB has turned into text. */
#pragma once

#include "query/query.h"

enum tc_cell_kind {
	TC_CELL_TEXT,
	TC_CELL_NUMBER,
	TC_CELL_JSON, /* it needs no quotes in JSON */
};

struct tc_result_column {
	enum tc_cell_kind kind;
	struct tc_buf key; /* in JSON */
	size_t width;
};

struct tc_result {
	enum tc_result_format format;
	int fd;
	TC_ARRAY(struct tc_result_column) columns;
	size_t column; /* of the next cell */
	/* Aligned text waits here, each cell ended by a NUL, until the widths are settled. */
	struct tc_buf waiting;
	size_t waiting_cells;
	struct tc_buf out, cleaned;
};

void tc_result_free(struct tc_result *result);

/* Add all columns, then the cells row by row, then finish. A cell with no `data` is NULL. */
int tc_result_add_column(struct tc_result *result, const char *name, enum tc_cell_kind kind,
			 struct tc_error *err);
int tc_result_add_cell(struct tc_result *result, struct tc_bytes cell, struct tc_error *err);
int tc_result_finish(struct tc_result *result, struct tc_error *err);
