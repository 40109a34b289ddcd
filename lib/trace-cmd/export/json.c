/* JSON Lines. An event's fields stand under its table's name, so that each key has one type. */
#include "base/write_behind.h"
#include "export/export.h"
#include "export/quote.h"
#include "export/schema.h"
#include "render/number.h"
#include "table/tables.h"

#define WRITE_SIZE (512 * TC_KIB)
#define CONTEXTS 64
#define SYMBOL_BITS 12
/* Unchanging text is copied in steps of this, so both sides have so much room to spare. */
#define STEP 32

/* What follows the time in a line. It seldom changes from one event of a CPU to the next. */
struct context {
	const struct tc_trace_buffer *buffer;
	const struct tc_comm *task;
	uint32_t cpu;
	int32_t pid;
	struct tc_buf text;
};

struct quoted_symbol {
	const struct tc_catalog *catalog;
	uint64_t address;
	struct tc_buf text;
};

struct writer {
	struct tc_tables tables;
	struct tc_map keys; /* by table index */
	struct context contexts[CONTEXTS];
	struct quoted_symbol *symbols; /* the latest of each hash */
	struct tc_buf out, scratch;
	struct tc_write_behind behind;
};

static inline char *put_kept(char *at, const struct tc_buf *text)
{
	const char *from = text->data;
	const size_t size = text->size;
	size_t done = 0;

	do
		memcpy(at + done, from + done, STEP);
	while ((done += STEP) < size);
	return at + size;
}

static bool make_context(struct context *context, const struct tc_row *row)
{
	struct tc_buf *text = &context->text;

	*context = (struct context){ row->buffer, row->task, row->cpu, row->pid, *text };
	text->size = 0;
	tc_buf_add_text(text, ",\"cpu\":");
	tc_add_unsigned(text, row->cpu);
	tc_buf_add_text(text, ",\"pid\":");
	tc_add_signed(text, row->pid);
	tc_buf_add_text(text, ",\"task\":");
	tc_quote_json(text, tc_row_task(row));
	tc_buf_add_text(text, ",\"instance\":");
	tc_quote_json(text, tc_text_bytes(row->buffer->info.name));
	tc_buf_add_text(text, ",\"trace\":");
	tc_add_unsigned(text, row->buffer->trace->index);
	tc_buf_add_text(text, ",\"flags\":");
	return tc_buf_reserve(text, STEP) && !text->failed;
}

static bool add_common(struct writer *writer, const struct tc_row *row)
{
	static const char time[] = "{\"time\":", count[] = ",\"preempt_count\":";
	struct context *context = &writer->contexts[row->cpu % CONTEXTS];
	char *at;

	if (TC_UNLIKELY(context->pid != row->pid || context->task != row->task ||
			context->cpu != row->cpu || context->buffer != row->buffer) &&
	    !make_context(context, row))
		return false;
	at = tc_buf_reserve(&writer->out, sizeof(time) + sizeof(count) + context->text.size + STEP +
						  3 * TC_NUMBER_ROOM);
	if (!at)
		return false;
	at = tc_put_unsigned(mempcpy(at, time, sizeof(time) - 1), row->time);
	at = tc_put_unsigned(put_kept(at, &context->text), tc_common_flags(row->data));
	at = tc_put_unsigned(mempcpy(at, count, sizeof(count) - 1),
			     tc_common_preempt_count(row->data));
	tc_buf_commit(&writer->out, at);
	return true;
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
	for (size_t i = 0; i <= table->columns.count; i++)
		if (!tc_buf_reserve(&keys[i], STEP) || keys[i].failed)
			return NULL;
	return keys;
}

static void free_keys(void *keys)
{
	for (struct tc_buf *key = keys; key->data || key->failed; key++)
		tc_buf_free(key);
	free(keys);
}

static void free_writer(struct writer *writer)
{
	tc_write_behind_free(&writer->behind);
	tc_tables_free(&writer->tables);
	tc_map_free(&writer->keys, free_keys);
	for (size_t i = 0; i < CONTEXTS; i++)
		tc_buf_free(&writer->contexts[i].text);
	for (size_t i = 0; writer->symbols && i < 1 << SYMBOL_BITS; i++)
		tc_buf_free(&writer->symbols[i].text);
	free(writer->symbols);
	tc_buf_free(&writer->out);
	tc_buf_free(&writer->scratch);
}

static void add_symbol(struct writer *writer, const struct tc_row *row,
		       const struct tc_column *column)
{
	const uint64_t address = tc_field_number(&column->field, row->data, row->size);
	struct quoted_symbol *symbol = &writer->symbols[tc_fibonacci_hash(address, SYMBOL_BITS)];

	if (TC_UNLIKELY(symbol->address != address || symbol->catalog != row->table->catalog)) {
		symbol->catalog = row->table->catalog;
		symbol->address = address;
		symbol->text.size = 0;
		tc_quote_json(&symbol->text, tc_cell_text(row, column, &writer->scratch));
		writer->out.failed |= symbol->text.failed;
	}
	tc_buf_add(&writer->out, symbol->text.data, symbol->text.size);
}

static bool add_fields(struct writer *writer, const struct tc_row *row, const struct tc_buf *key)
{
	const struct tc_column *column = row->table->columns.items;
	struct tc_buf *out = &writer->out;

	for (size_t left = row->table->columns.count;; left--, column++, key++) {
		char *at = tc_buf_reserve(out, key->size + STEP + TC_NUMBER_ROOM);

		if (!at)
			return false;
		at = put_kept(at, key);
		if (left && column->kind == TC_COLUMN_NUMBER) {
			const uint64_t value =
				tc_field_number(&column->field, row->data, row->size);

			tc_buf_commit(out, column->field.is_signed
						   ? tc_put_signed(at, (int64_t)value)
						   : tc_put_unsigned(at, value));
			continue;
		}
		tc_buf_commit(out, at);
		if (!left)
			return true;
		if (column->kind == TC_COLUMN_LIST)
			tc_cell_add_numbers(out, row, column);
		else if (tc_column_is_fixed_symbol(row->table, column))
			add_symbol(writer, row, column);
		else
			tc_quote_json(out, tc_cell_text(row, column, &writer->scratch));
	}
}

int tc_export_json(struct tc_selection *selection, const struct tc_export_options *options,
		   struct tc_error *err)
{
	TC_AUTO(free_writer) struct writer writer = { .behind.fd = options->fd };
	struct tc_row row;

	if (!(writer.symbols = tc_allocate(sizeof(*writer.symbols) << SYMBOL_BITS, err)) ||
	    tc_tables_start(&writer.tables, selection, err))
		return -1;
	while (tc_tables_next(&writer.tables, &row)) {
		const struct tc_buf *keys = tc_map_get(&writer.keys, row.table->index);

		if ((!keys && !(keys = make_keys(&writer.keys, row.table))) ||
		    !add_common(&writer, &row) || !add_fields(&writer, &row, keys))
			return tc_fail_memory(err);
		if (TC_UNLIKELY(writer.out.size >= WRITE_SIZE) &&
		    tc_write_behind(&writer.behind, &writer.out, err))
			return -1;
	}
	if (tc_buf_check(&writer.scratch, err) ||
	    tc_write_behind_finish(&writer.behind, &writer.out, err))
		return -1;
	return tc_schema_finish(&writer.tables, options->schema, err);
}
