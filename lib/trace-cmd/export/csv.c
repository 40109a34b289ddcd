/* A CSV file for each table, with a header line. */
#include "export/csv.h"

#include "export/export.h"
#include "export/quote.h"
#include "export/schema.h"
#include "render/number.h"
#include "table/files.h"

static void add_header(struct tc_buf *out, const struct tc_table *table)
{
	for (size_t i = 0; i < TC_COMMON_COLUMNS + table->columns.count; i++)
		tc_buf_printf(out, "%s%s", i ? "," : "", tc_table_column(table, i).name);
	tc_buf_add_char(out, '\n');
}

static void add_unsigned(struct tc_buf *out, uint64_t value)
{
	tc_buf_add_char(out, ',');
	tc_add_unsigned(out, value);
}

void tc_csv_add_common(struct tc_buf *out, const struct tc_row *row)
{
	tc_add_unsigned(out, row->time);
	add_unsigned(out, row->cpu);
	tc_buf_add_char(out, ',');
	tc_add_signed(out, row->pid);
	tc_buf_add_char(out, ',');
	tc_quote_csv(out, tc_row_task(row));
	tc_buf_add_char(out, ',');
	tc_quote_csv(out, tc_text_bytes(row->buffer->info.name));
	add_unsigned(out, row->buffer->trace->index);
	add_unsigned(out, tc_common_flags(row->data));
	add_unsigned(out, tc_common_preempt_count(row->data));
}

void tc_csv_add_cell(struct tc_buf *out, const struct tc_row *row, const struct tc_column *column,
		     struct tc_buf *scratch)
{
	if (column->kind == TC_COLUMN_NUMBER) {
		tc_cell_add_numbers(out, row, column);
	} else if (column->kind == TC_COLUMN_LIST) {
		tc_buf_add_char(out, '"');
		tc_cell_add_numbers(out, row, column);
		tc_buf_add_char(out, '"');
	} else {
		tc_quote_csv(out, tc_cell_text(row, column, scratch));
	}
}

static void add_row(struct tc_buf *out, const struct tc_row *row, struct tc_buf *scratch)
{
	tc_csv_add_common(out, row);
	for (size_t i = 0; i < row->table->columns.count; i++) {
		tc_buf_add_char(out, ',');
		tc_csv_add_cell(out, row, &row->table->columns.items[i], scratch);
	}
	tc_buf_add_char(out, '\n');
}

int tc_export_csv(struct tc_selection *selection, const struct tc_export_options *options,
		  struct tc_error *err)
{
	TC_AUTO(tc_tables_free) struct tc_tables tables = { 0 };
	TC_AUTO(tc_table_files_free) struct tc_table_files files = { options->folder, "csv" };
	TC_AUTO_BUF struct tc_buf scratch = { 0 };
	struct tc_row row;

	if (tc_tables_start(&tables, selection, err))
		return -1;
	while (tc_tables_next(&tables, &row)) {
		struct tc_buf *out = tc_table_files_next(&files, row.table, err);

		if (!out)
			return -1;
		if (row.table->rows == 1)
			add_header(out, row.table);
		add_row(out, &row, &scratch);
	}
	if (tc_buf_check(&scratch, err) || tc_table_files_flush(&files, err))
		return -1;
	return tc_schema_finish(&tables, options->schema, err);
}
