/* What the two forms of CSV share. Strings and lists are always in quotes. */
#pragma once

#include "table/tables.h"

/* Appends the common columns, with commas between them. */
void tc_csv_add_common(struct tc_buf *out, const struct tc_row *row);
void tc_csv_add_cell(struct tc_buf *out, const struct tc_row *row, const struct tc_column *column,
		     struct tc_buf *scratch);
