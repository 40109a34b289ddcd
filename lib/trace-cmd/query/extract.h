/*
 * Some columns of one table, as a pass over the trace has found them. They are kept in a scratch
 * file, in blocks that have nearly the layout of DuckDB's vectors.
 */
#pragma once

#include "import/scratch.h"
#include "table/duckdb.h"
#include "table/text.h"

/* DuckDB's vectors hold at least so many. */
#define TC_BLOCK_ROWS 2048

struct tc_extract_column {
	size_t index; /* in its table */
	struct tc_column_type type;
	/* Of the block being filled. `heap` has the long strings and the elements of lists. */
	struct tc_buf values, heap;
	uint64_t nulls[TC_BLOCK_ROWS / 64];
};

struct tc_block {
	uint64_t offset, size;
	uint32_t rows;
};

/* What the extracts of one pass share. */
struct tc_extract_writer {
	struct tc_scratch *file;
	struct tc_buf block, cleaned;
	bool failed;
	struct tc_error err;
};

struct tc_extract {
	TC_ARRAY(struct tc_extract_column) columns;
	TC_ARRAY(struct tc_block) blocks;
	struct tc_extract_writer *writer; /* while it is filled */
	uint32_t pending;		  /* rows that are in no block yet */
	uint64_t rows;
};

void tc_extract_free(struct tc_extract *extract);
/* The place in `columns` of a table's column, or -1. */
ssize_t tc_extract_find(const struct tc_extract *extract, size_t index);

/* A row is one of these four for each column, and then tc_extract_end_row. */
static inline void tc_extract_number(struct tc_extract_column *column, uint64_t value)
{
	char *end = tc_buf_reserve(&column->values, sizeof(value));

	if (TC_LIKELY(end)) {
		tc_duckdb_store(end, column->type.size, 0, value);
		column->values.size += column->type.size;
	}
}

void tc_extract_text(struct tc_extract *extract, struct tc_extract_column *column,
		     struct tc_bytes text);
void tc_extract_list(struct tc_extract_column *column, const struct tc_field *field,
		     struct tc_bytes bytes);
void tc_extract_null(const struct tc_extract *extract, struct tc_extract_column *column);

/* Writes the pending rows. A failure is left in the writer. */
void tc_extract_flush(struct tc_extract *extract);
/* The same, and gives back the memory that held them. */
void tc_extract_release(struct tc_extract *extract);

static inline void tc_extract_end_row(struct tc_extract *extract)
{
	extract->rows++;
	if (TC_UNLIKELY(++extract->pending == TC_BLOCK_ROWS))
		tc_extract_flush(extract);
}

/* Reads BLOCK from the scratch file FD into BYTES. Any thread may. */
int tc_block_read(const struct tc_block *block, int fd, struct tc_buf *bytes, struct tc_error *err);
/* Fills VECTOR with the column at PLACE of the block in BYTES. */
int tc_block_to_vector(const struct tc_extract *extract, size_t place, const struct tc_buf *bytes,
		       const struct tc_duckdb *duckdb, void *vector, struct tc_error *err);
