/* JSON Lines. An event's fields stand under its table's name, so that each key has one type. */
#include "base/flush.h"
#include "export/export.h"
#include "export/quote.h"
#include "export/schema.h"
#include "render/number.h"
#include "table/tables.h"

static void add_common(struct tc_buf *out, const struct tc_row *row)
{
	tc_buf_add_text(out, "{\"time\":");
	tc_add_unsigned(out, row->time);
	tc_buf_add_text(out, ",\"cpu\":");
	tc_add_unsigned(out, row->cpu);
	tc_buf_add_text(out, ",\"pid\":");
	tc_add_signed(out, row->pid);
	tc_buf_add_text(out, ",\"task\":");
	tc_quote_json(out, tc_row_task(row));
	tc_buf_add_text(out, ",\"instance\":");
	tc_quote_json(out, tc_text_bytes(row->buffer->info.name));
	tc_buf_add_text(out, ",\"trace\":");
	tc_add_unsigned(out, row->buffer->trace->index);
	tc_buf_add_text(out, ",\"flags\":");
	tc_add_unsigned(out, tc_common_flags(row->data));
	tc_buf_add_text(out, ",\"preempt_count\":");
	tc_add_unsigned(out, tc_common_preempt_count(row->data));
}

/* The unchanging text before each of a table's values, and after the last, each with its size. */
static struct tc_buf *make_keys(struct tc_map *all, const struct tc_table *table)
{
	struct tc_buf *keys =
		tc_map_obtain(all, table->index, (table->columns.count + 2) * sizeof(*keys));

	if (!keys)
		return NULL;
	tc_buf_add_text(keys, ",\"system\":");
	tc_quote_json(keys, tc_text_bytes(table->format->system));
	tc_buf_printf(keys, ",\"event\":\"%s\",\"%s\":{", table->name, table->name);
	for (size_t i = 0; i < table->columns.count; i++)
		tc_buf_printf(&keys[i], "%s\"%s\":", i ? "," : "", table->columns.items[i].name);
	tc_buf_add_text(&keys[table->columns.count], "}}\n");
	return keys;
}

static void free_keys(void *keys)
{
	for (struct tc_buf *key = keys; key->data || key->failed; key++)
		tc_buf_free(key);
	free(keys);
}

static void free_all_keys(struct tc_map *all)
{
	tc_map_free(all, free_keys);
}

static void add_fields(struct tc_buf *out, const struct tc_row *row, const struct tc_buf *keys,
		       struct tc_buf *scratch)
{
	const size_t count = row->table->columns.count;

	for (size_t i = 0; i <= count; i++) {
		const struct tc_column *column = i < count ? &row->table->columns.items[i] : NULL;

		tc_buf_add(out, keys[i].data, keys[i].size);
		out->failed |= keys[i].failed;
		if (column && column->kind <= TC_COLUMN_LIST)
			tc_cell_add_numbers(out, row, column);
		else if (column)
			tc_quote_json(out, tc_cell_text(row, column, scratch));
	}
}

int tc_export_json(struct tc_selection *selection, const struct tc_export_options *options,
		   struct tc_error *err)
{
	TC_AUTO(tc_tables_free) struct tc_tables tables = { 0 };
	TC_AUTO(free_all_keys) struct tc_map all_keys = { 0 };
	TC_AUTO_BUF struct tc_buf out = { 0 }, scratch = { 0 };
	struct tc_row row;

	if (tc_tables_start(&tables, selection, err))
		return -1;
	while (tc_tables_next(&tables, &row)) {
		const struct tc_buf *keys = tc_map_get(&all_keys, row.table->index);

		if (!keys && !(keys = make_keys(&all_keys, row.table)))
			return tc_fail_memory(err);
		add_common(&out, &row);
		add_fields(&out, &row, keys, &scratch);
		if (tc_flush_if_full(options->fd, &out, err))
			return -1;
	}
	if (tc_buf_check(&scratch, err) || tc_flush(options->fd, &out, err))
		return -1;
	return tc_schema_finish(&tables, options->schema, err);
}
