#include "query/extract.h"

#include "base/io.h"

/* A block starts with one of these for each column. The offsets are multiples of 8. */
struct layout {
	uint64_t values, values_size, heap_size; /* the heap follows the values */
	uint64_t nulls;				 /* 0 if there is none */
};

static size_t cell_size(struct tc_column_type type)
{
	return type.is_list ? sizeof(struct tc_duckdb_list)
	       : type.size  ? type.size
			    : sizeof(struct tc_duckdb_string);
}

static void free_buffers(struct tc_extract *extract)
{
	for (size_t i = 0; i < extract->columns.count; i++) {
		tc_buf_free(&extract->columns.items[i].values);
		tc_buf_free(&extract->columns.items[i].heap);
	}
}

void tc_extract_free(struct tc_extract *extract)
{
	if (!extract)
		return;
	free_buffers(extract);
	free(extract->columns.items);
	free(extract->blocks.items);
	free(extract);
}

ssize_t tc_extract_find(const struct tc_extract *extract, size_t index)
{
	for (size_t i = 0; i < extract->columns.count; i++)
		if (extract->columns.items[i].index == index)
			return (ssize_t)i;
	return -1;
}

void tc_extract_text(struct tc_extract *extract, struct tc_extract_column *column,
		     struct tc_bytes text)
{
	struct tc_duckdb_string string = { 0 };

	text = tc_clean_text(text, &extract->writer->cleaned);
	string.size = text.size;
	if (text.size > sizeof(string.short_text))
		tc_buf_add(&column->heap, text.data, text.size);
	else if (text.size)
		memcpy(string.short_text, text.data, text.size);
	tc_buf_add(&column->values, &string, sizeof(string));
}

void tc_extract_list(struct tc_extract_column *column, const struct tc_field *field,
		     struct tc_bytes bytes)
{
	const uint32_t size = column->type.size, count = bytes.size / field->element_size;
	const struct tc_duckdb_list list = { column->heap.size / size, count };
	char *elements = tc_buf_reserve(&column->heap, (size_t)count * size);

	if (!elements)
		return;
	for (uint32_t i = 0; i < count; i++)
		tc_duckdb_store(elements, size, i,
				tc_list_element(field, bytes, i * field->element_size));
	column->heap.size += (size_t)count * size;
	tc_buf_add(&column->values, &list, sizeof(list));
}

void tc_extract_null(const struct tc_extract *extract, struct tc_extract_column *column)
{
	tc_buf_fill(&column->values, 0, cell_size(column->type));
	column->nulls[extract->pending / 64] |= UINT64_C(1) << extract->pending % 64;
}

static void add_column(struct tc_buf *block, size_t place, struct tc_extract_column *column)
{
	struct layout layout = { block->size, column->values.size, column->heap.size };
	uint64_t any_null = 0;

	tc_buf_add(block, column->values.data, column->values.size);
	tc_buf_add(block, column->heap.data, column->heap.size);
	tc_buf_fill(block, 0, -block->size % 8);
	for (size_t i = 0; i < TC_COUNT(column->nulls); i++)
		any_null |= column->nulls[i];
	if (any_null) {
		layout.nulls = block->size;
		tc_buf_add(block, column->nulls, sizeof(column->nulls));
		memset(column->nulls, 0, sizeof(column->nulls));
	}
	block->failed |= column->values.failed || column->heap.failed;
	column->values.size = column->heap.size = 0;
	if (!block->failed)
		memcpy(block->data + place * sizeof(layout), &layout, sizeof(layout));
}

static int write_block(struct tc_extract *extract, struct tc_extract_writer *writer)
{
	struct tc_block *block = TC_PUSH(&extract->blocks);

	if (!block || writer->block.failed || writer->cleaned.failed)
		return tc_fail_memory(&writer->err);
	*block = (struct tc_block){ writer->file->size, writer->block.size, extract->pending };
	return tc_scratch_write(writer->file, writer->block.data, writer->block.size, &writer->err);
}

void tc_extract_flush(struct tc_extract *extract)
{
	struct tc_extract_writer *writer = extract->writer;

	if (!extract->pending)
		return;
	writer->block.size = 0;
	tc_buf_fill(&writer->block, 0, extract->columns.count * sizeof(struct layout));
	for (size_t i = 0; i < extract->columns.count; i++)
		add_column(&writer->block, i, &extract->columns.items[i]);
	writer->failed = writer->failed || write_block(extract, writer);
	extract->pending = 0;
}

void tc_extract_release(struct tc_extract *extract)
{
	tc_extract_flush(extract);
	free_buffers(extract);
}

int tc_block_read(const struct tc_block *block, int fd, struct tc_buf *bytes, struct tc_error *err)
{
	bytes->size = 0;
	if (!tc_buf_reserve(bytes, (size_t)block->size))
		return tc_fail_memory(err);
	if (tc_pread_all(fd, bytes->data, (size_t)block->size, block->offset) !=
	    (ssize_t)block->size)
		return tc_fail_errno(err, "cannot read a scratch file");
	bytes->size = (size_t)block->size;
	return 0;
}

int tc_block_to_vector(const struct tc_extract *extract, size_t place, const struct tc_buf *bytes,
		       const struct tc_duckdb *duckdb, void *vector, struct tc_error *err)
{
	const struct tc_column_type type = extract->columns.items[place].type;
	const struct layout *layout = (const struct layout *)bytes->data + place;
	const char *values = bytes->data + layout->values, *heap = values + layout->values_size;
	const struct tc_duckdb_string *strings = (const void *)values;

	memcpy(duckdb->vector_get_data(vector), values, (size_t)layout->values_size);
	if (type.is_list) {
		if (duckdb->list_vector_reserve(vector, layout->heap_size / type.size) ||
		    duckdb->list_vector_set_size(vector, layout->heap_size / type.size))
			return tc_fail_memory(err);
		memcpy(duckdb->vector_get_data(duckdb->list_vector_get_child(vector)), heap,
		       (size_t)layout->heap_size);
	} else if (layout->heap_size) {
		for (size_t i = 0; i < layout->values_size / sizeof(*strings); i++) {
			if (strings[i].size <= sizeof(strings->short_text))
				continue;
			duckdb->vector_assign_string_element_len(vector, i, heap, strings[i].size);
			heap += strings[i].size;
		}
	}
	if (layout->nulls) {
		const uint64_t *nulls = (const void *)(bytes->data + layout->nulls);
		uint64_t *valid;

		duckdb->vector_ensure_validity_writable(vector);
		valid = duckdb->vector_get_validity(vector);
		for (size_t i = 0; i < TC_BLOCK_ROWS / 64; i++)
			valid[i] = ~nulls[i];
	}
	return 0;
}
