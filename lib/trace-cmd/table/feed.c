#include "table/feed.h"

#include "base/io.h"
#include "table/text.h"

#define READ_SIZE (512 * TC_KIB)

static void fill_numbers(const struct tc_feed *feed, void *vector, size_t index, uint32_t size)
{
	void *values = feed->duckdb->vector_get_data(vector);
	const struct tc_field *field =
		index < TC_COMMON_COLUMNS
			? NULL
			: &feed->table->columns.items[index - TC_COMMON_COLUMNS].field;

	for (size_t i = 0; i < feed->rows.count; i++) {
		const struct tc_row *row = &feed->rows.items[i];

		tc_duckdb_store(values, size, i,
				field ? tc_field_number(field, row->data, row->size)
				      : tc_row_number(row, (enum tc_common_column)index));
	}
}

static void fill_strings(struct tc_feed *feed, void *vector, size_t index)
{
	const struct tc_duckdb *duckdb = feed->duckdb;
	struct tc_duckdb_string *strings = duckdb->vector_get_data(vector);

	for (size_t i = 0; i < feed->rows.count; i++) {
		const struct tc_bytes text = tc_clean_text(
			tc_row_string(&feed->rows.items[i], index, &feed->text), &feed->cleaned);

		if (text.size > sizeof(strings->short_text)) {
			duckdb->vector_assign_string_element_len(vector, i, (const char *)text.data,
								 text.size);
		} else {
			strings[i] = (struct tc_duckdb_string){ .size = text.size };
			memcpy(strings[i].short_text, text.data, text.size);
		}
	}
}

static int fill_lists(struct tc_feed *feed, void *vector, const struct tc_field *field)
{
	const struct tc_duckdb *duckdb = feed->duckdb;
	struct tc_duckdb_list *lists = duckdb->vector_get_data(vector);
	const struct tc_row *rows = feed->rows.items;
	uint64_t total = 0;
	void *values;

	for (size_t i = 0; i < feed->rows.count; total += lists[i++].length)
		lists[i] = (struct tc_duckdb_list){
			total,
			tc_field_bytes(field, rows[i].data, rows[i].size).size / field->element_size
		};
	if (duckdb->list_vector_reserve(vector, total) ||
	    duckdb->list_vector_set_size(vector, total))
		return tc_fail_memory(&feed->err);
	values = duckdb->vector_get_data(duckdb->list_vector_get_child(vector));
	for (size_t i = 0; i < feed->rows.count; i++) {
		const struct tc_bytes bytes = tc_field_bytes(field, rows[i].data, rows[i].size);

		for (uint32_t n = 0; n < lists[i].length; n++)
			tc_duckdb_store(values, field->element_size, (size_t)lists[i].offset + n,
					tc_list_element(field, bytes, n * field->element_size));
	}
	return 0;
}

static bool take_row(struct tc_feed *feed, struct tc_row *row)
{
	const size_t left = feed->input.size - feed->used;
	const char *at = feed->input.data + feed->used;

	if (left < sizeof(*row))
		return false;
	memcpy(row, at, sizeof(*row));
	if (left - sizeof(*row) < row->size)
		return false;
	row->data = (const uint8_t *)at + sizeof(*row);
	feed->used += sizeof(*row) + row->size;
	return true;
}

static ssize_t read_more(struct tc_feed *feed)
{
	struct tc_buf *input = &feed->input;
	ssize_t count;

	if (!tc_buf_reserve(input, READ_SIZE))
		return tc_fail_memory(&feed->err);
	input->size -= feed->used;
	memmove(input->data, input->data + feed->used, input->size);
	feed->used = 0;
	count = tc_read_all(feed->fd, input->data + input->size, READ_SIZE);
	if (count < 0)
		return tc_fail_errno(&feed->err, "cannot read a scratch file");
	input->size += (size_t)count;
	return count;
}

static int gather_rows(struct tc_feed *feed)
{
	const uint64_t most = feed->duckdb->vector_size();

	for (feed->rows.count = 0; feed->rows.count < most;) {
		struct tc_row row, *slot;
		ssize_t count;

		if (feed->input.data && take_row(feed, &row)) {
			slot = TC_PUSH(&feed->rows);
			if (!slot)
				return tc_fail_memory(&feed->err);
			*slot = row;
			continue;
		}
		/* Reading would move the records of the rows gathered so far. */
		count = feed->rows.count ? 0 : read_more(feed);
		if (count <= 0)
			return (int)count;
	}
	return 0;
}

static int fill_chunk(struct tc_feed *feed, void *chunk)
{
	const struct tc_table *table = feed->table;

	if (gather_rows(feed))
		return -1;
	for (size_t i = 0; i < TC_COMMON_COLUMNS + table->columns.count; i++) {
		const struct tc_column_type type = tc_table_column(table, i);
		void *vector = feed->duckdb->data_chunk_get_vector(chunk, i);

		if (!type.size)
			fill_strings(feed, vector, i);
		else if (!type.is_list)
			fill_numbers(feed, vector, i, type.size);
		else if (fill_lists(feed, vector,
				    &table->columns.items[i - TC_COMMON_COLUMNS].field))
			return -1;
	}
	feed->duckdb->data_chunk_set_size(chunk, feed->rows.count);
	return feed->text.failed || feed->cleaned.failed ? tc_fail_memory(&feed->err) : 0;
}

static void on_scan(void *info, void *chunk)
{
	struct tc_feed *feed = tc_duckdb_scan_context(info);

	if (fill_chunk(feed, chunk))
		feed->duckdb->function_set_error(info, feed->err.message);
}

static void on_bind(void *info)
{
	const struct tc_feed *feed = tc_duckdb_bind_context(info);
	const struct tc_table *table = feed->table;

	for (size_t i = 0; i < TC_COMMON_COLUMNS + table->columns.count; i++)
		tc_duckdb_add_column(feed->duckdb, info, tc_table_column(table, i));
}

static void on_init(void *info TC_UNUSED)
{
}

int tc_feed_register(struct tc_feed *feed, void *connection, const char *name, struct tc_error *err)
{
	const struct tc_duckdb *duckdb = feed->duckdb;
	void *function = duckdb->create_table_function();
	int refused;

	duckdb->table_function_set_name(function, name);
	duckdb->table_function_set_extra_info(function, feed, NULL);
	duckdb->table_function_set_bind(function, on_bind);
	duckdb->table_function_set_init(function, on_init);
	duckdb->table_function_set_function(function, on_scan);
	refused = duckdb->register_table_function(connection, function);
	duckdb->destroy_table_function(&function);
	return refused ? tc_fail(err, EIO, "DuckDB refused a table function") : 0;
}

void tc_feed_free(struct tc_feed *feed)
{
	tc_buf_free(&feed->input);
	tc_buf_free(&feed->text);
	tc_buf_free(&feed->cleaned);
	free(feed->rows.items);
}
