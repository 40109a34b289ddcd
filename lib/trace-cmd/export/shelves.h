/* A file for each table, filled side by side with one descriptor and in bounded memory. */
#pragma once

#include <limits.h>

#include "export/tables.h"

struct tc_shelf {
	struct tc_buf pending;
	const struct tc_table *table;
	bool created;
};

struct tc_shelves {
	const char *folder, *extension;
	TC_ARRAY(struct tc_shelf) all; /* by table index */
	size_t memory;
};

void tc_shelves_free(struct tc_shelves *shelves);

/* Lends the buffer to append the table's next row to. NULL on failure. */
struct tc_buf *tc_shelves_next(struct tc_shelves *shelves, const struct tc_table *table,
			       struct tc_error *err);
int tc_shelves_flush(struct tc_shelves *shelves, struct tc_error *err);

void tc_shelf_path(const struct tc_shelves *shelves, const struct tc_table *table,
		   char path[PATH_MAX]);
