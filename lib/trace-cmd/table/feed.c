#include "table/feed.h"

#include "base/io.h"
#include "table/text.h"

#define READ_SIZE (512 * TC_KIB)
#define RECENT_BITS 10

/* SIZE is a constant in each copy of this loop. */
static inline __attribute__((always_inline)) void
fill_field(const struct tc_feed *feed, void *values, struct tc_field field, uint32_t size)
{
	const struct tc_row *rows = feed->rows.items;

	field.size = size;
	field.kind = TC_FIELD_NUMBER;
	for (size_t i = 0, count = feed->rows.count; i < count; i++)
		tc_duckdb_store(values, size, i,
				tc_field_number(&field, rows[i].data, rows[i].size));
}

static void fill_numbers(const struct tc_feed *feed, void *values, const struct tc_field *field)
{
	if (field->size == 8)
		fill_field(feed, values, *field, 8);
	else if (field->size == 4)
		fill_field(feed, values, *field, 4);
	else
		fill_field(feed, values, *field, field->size);
}

static inline __attribute__((always_inline)) void
fill_common(const struct tc_feed *feed, void *chunk, enum tc_common_column column, uint32_t size)
{
	void *values =
		feed->duckdb->vector_get_data(feed->duckdb->data_chunk_get_vector(chunk, column));
	const struct tc_row *rows = feed->rows.items;

	for (size_t i = 0, count = feed->rows.count; i < count; i++)
		tc_duckdb_store(values, size, i, tc_row_number(&rows[i], column));
}

/* Rows whose keys are equal, and not 0, have the same text in this column. */
static inline uint64_t key_of(const struct tc_row *row, size_t index,
			      const struct tc_field *address)
{
	if (address)
		return tc_field_number(address, row->data, row->size);
	if (index == TC_COMMON_TASK)
		return (uintptr_t)row->task;
	return index == TC_COMMON_INSTANCE ? (uintptr_t)row->buffer : 0;
}

/* Lends the field whose value alone gives the column's text, or NULL. */
static const struct tc_field *address_of(const struct tc_table *table, size_t index)
{
	const struct tc_column *column =
		index < TC_COMMON_COLUMNS ? NULL : &table->columns.items[index - TC_COMMON_COLUMNS];

	return column && tc_column_is_fixed_symbol(table, column) ? &column->field : NULL;
}

static void fill_strings(struct tc_feed *feed, void *vector, size_t index)
{
	const struct tc_duckdb *duckdb = feed->duckdb;
	const struct tc_field *address = address_of(feed->table, index);
	struct tc_duckdb_string *strings = duckdb->vector_get_data(vector);
	struct recent {
		uint64_t key;
		size_t row;
	} recent[1 << RECENT_BITS] = { 0 };

	for (size_t i = 0; i < feed->rows.count; i++) {
		const struct tc_row *row = &feed->rows.items[i];
		const uint64_t key = key_of(row, index, address);
		struct recent *same = &recent[tc_fibonacci_hash(key, RECENT_BITS)];
		struct tc_bytes text;

		if (key && same->key == key) {
			strings[i] = strings[same->row];
			continue;
		}
		*same = (struct recent){ key, i };
		text = tc_clean_text(tc_row_string(row, index, &feed->text), &feed->cleaned);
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

/* Fills `rows` from what has been read, as far as there is room. */
static void take_rows(struct tc_feed *feed)
{
	const struct tc_stream *stream = tc_selection_stream(feed->tables->selection);
	const bool are_losses = feed->table->format == &feed->tables->lost;
	const uint8_t *at = (const uint8_t *)feed->input.data + feed->used;
	const struct tc_trace_buffer *buffer = NULL;
	size_t left = feed->input.size - feed->used, count = 0;
	struct tc_stored_row stored;

	for (; count < feed->rows.capacity && left >= sizeof(stored); count++) {
		memcpy(&stored, at, sizeof(stored));
		if (left - sizeof(stored) < stored.size)
			break;
		if (!buffer || buffer->index != stored.buffer)
			buffer = tc_stream_buffer(stream, stored.buffer);
		at += sizeof(stored);
		feed->rows.items[count] = (struct tc_row){
			feed->table,
			buffer,
			stored.task,
			at,
			stored.time,
			stored.size,
			stored.cpu,
			are_losses ? -1 : tc_common_pid(at, buffer->trace->catalog->big_endian),
		};
		at += stored.size;
		left -= sizeof(stored) + stored.size;
	}
	feed->rows.count = count;
	feed->used = feed->input.size - left;
}

static ssize_t read_more(struct tc_feed *feed)
{
	struct tc_buf *input = &feed->input;
	ssize_t count;

	/* Those buffers hold whole rows. */
	if (feed->queue) {
		if (!tc_buf_queue_take(feed->queue, input))
			return 0;
		feed->used = 0;
		return (ssize_t)input->size;
	}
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
	ssize_t count = 1;

	feed->rows.capacity = (size_t)feed->duckdb->vector_size();
	if (!feed->rows.items &&
	    !(feed->rows.items =
		      tc_allocate(feed->rows.capacity * sizeof(struct tc_row), &feed->err)))
		return -1;
	/* Reading would move the records of the rows gathered so far. */
	for (feed->rows.count = 0; count > 0; count = feed->rows.count ? 0 : read_more(feed))
		if (feed->input.data)
			take_rows(feed);
	return (int)count;
}

static int fill_chunk(struct tc_feed *feed, void *chunk)
{
	const struct tc_table *table = feed->table;

	if (gather_rows(feed))
		return -1;
	fill_common(feed, chunk, TC_COMMON_TIME, sizeof(uint64_t));
	fill_common(feed, chunk, TC_COMMON_CPU, sizeof(uint32_t));
	fill_common(feed, chunk, TC_COMMON_PID, sizeof(int32_t));
	fill_common(feed, chunk, TC_COMMON_TRACE, sizeof(uint32_t));
	fill_common(feed, chunk, TC_COMMON_FLAGS, sizeof(uint8_t));
	fill_common(feed, chunk, TC_COMMON_PREEMPT_COUNT, sizeof(uint8_t));
	for (size_t i = 0; i < TC_COMMON_COLUMNS + table->columns.count; i++) {
		const struct tc_column_type type = tc_table_column(table, i);
		void *vector = feed->duckdb->data_chunk_get_vector(chunk, i);
		const struct tc_field *field =
			i < TC_COMMON_COLUMNS ? NULL
					      : &table->columns.items[i - TC_COMMON_COLUMNS].field;

		if (!type.size)
			fill_strings(feed, vector, i);
		else if (field && !type.is_list)
			fill_numbers(feed, feed->duckdb->vector_get_data(vector), field);
		else if (field && fill_lists(feed, vector, field))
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
