#include "query/result.h"

#include <ctype.h>

#include "base/flush.h"
#include "export/quote.h"

/* Aligned text is printed in parts of about this size, and a later part may be wider. */
#define MOST_WAITING (4 * TC_MIB)
/* A longer cell pushes the rest of its own row to the right, and widens no other. */
#define WIDEST_COLUMN 100

void tc_result_free(struct tc_result *result)
{
	for (size_t i = 0; i < result->columns.count; i++)
		tc_buf_free(&result->columns.items[i].key);
	free(result->columns.items);
	tc_buf_free(&result->waiting);
	tc_buf_free(&result->out);
	tc_buf_free(&result->cleaned);
}

static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static void hold_cell(struct tc_result *result, struct tc_result_column *column,
		      struct tc_bytes cell)
{
	struct tc_buf *waiting = &result->waiting;
	const size_t start = waiting->size;

	cell = cell.data ? tc_clean_text(cell, &result->cleaned) : tc_text_bytes("NULL");
	for (uint32_t i = 0; i < cell.size; i++) {
		if (cell.data[i] == '\n' || cell.data[i] == '\t')
			tc_buf_add_text(waiting, cell.data[i] == '\n' ? "\\n" : "\\t");
		else
			tc_buf_add_char(waiting, (char)cell.data[i]);
	}
	tc_buf_add_char(waiting, '\0');
	if (!waiting->failed)
		column->width = TC_MAX(column->width,
				       TC_MIN(width_of(waiting->data + start), WIDEST_COLUMN));
	result->waiting_cells++;
}

static void print_waiting(struct tc_result *result)
{
	const char *cell = result->waiting.data;
	struct tc_buf *out = &result->out;

	out->failed |= result->waiting.failed;
	for (size_t i = 0; !out->failed && i < result->waiting_cells;
	     i++, cell += strlen(cell) + 1) {
		const struct tc_result_column *column =
			&result->columns.items[i % result->columns.count];
		const size_t padding = column->width - TC_MIN(column->width, width_of(cell));
		const bool is_last = (i + 1) % result->columns.count == 0;

		tc_buf_fill(out, ' ', column->kind == TC_CELL_NUMBER ? padding : 0);
		tc_buf_add_text(out, cell);
		tc_buf_fill(out, ' ', column->kind == TC_CELL_NUMBER || is_last ? 0 : padding);
		tc_buf_add_text(out, is_last ? "\n" : "  ");
	}
	result->waiting.size = result->waiting_cells = 0;
}

/* A reader of JSON keeps only one value of a key, so a name that is taken gets _2, _3 and so on. */
static void make_key(const struct tc_result *result, struct tc_result_column *column,
		     const char *name)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	bool is_taken = true;

	for (unsigned number = 1; is_taken && !column->key.failed; number++) {
		text.size = column->key.size = 0;
		tc_buf_add_text(&text, name);
		if (number > 1)
			tc_buf_printf(&text, "_%u", number);
		tc_buf_add_char(&column->key, result->columns.count > 1 ? ',' : '{');
		tc_quote_json(&column->key, tc_text_bytes(tc_buf_text(&text)));
		tc_buf_add_char(&column->key, ':');
		column->key.failed |= text.failed;
		is_taken = false;
		for (const struct tc_result_column *other = result->columns.items;
		     other < column && !column->key.failed; other++)
			is_taken |= other->key.size == column->key.size &&
				    !memcmp(other->key.data + 1, column->key.data + 1,
					    other->key.size - 1);
	}
}

int tc_result_add_column(struct tc_result *result, const char *name, enum tc_cell_kind kind,
			 struct tc_error *err)
{
	struct tc_result_column *column = TC_PUSH(&result->columns);

	if (!column)
		return tc_fail_memory(err);
	column->kind = kind;
	if (result->format == TC_RESULT_TEXT) {
		hold_cell(result, column, tc_text_bytes(name));
	} else if (result->format == TC_RESULT_CSV) {
		/* The heading's line ends once the next column is known to be none. */
		result->out.size -= result->out.size > 0;
		tc_buf_add_text(&result->out, result->columns.count > 1 ? "," : "");
		tc_quote_csv(&result->out, tc_text_bytes(name));
		tc_buf_add_char(&result->out, '\n');
	} else {
		make_key(result, column, name);
	}
	return tc_buf_check(&column->key, err);
}

static void add_json(struct tc_buf *out, const struct tc_result_column *column,
		     struct tc_bytes cell)
{
	tc_buf_add(out, column->key.data, column->key.size);
	if (!cell.data)
		tc_buf_add_text(out, "null");
	/* JSON has no number for inf and nan. */
	else if (column->kind == TC_CELL_JSON ||
		 (column->kind == TC_CELL_NUMBER && cell.size && isdigit(cell.data[cell.size - 1])))
		tc_buf_add(out, cell.data, cell.size);
	else
		tc_quote_json(out, cell);
}

int tc_result_add_cell(struct tc_result *result, struct tc_bytes cell, struct tc_error *err)
{
	struct tc_result_column *column = &result->columns.items[result->column++];
	const bool is_last = result->column == result->columns.count;
	struct tc_buf *out = &result->out;

	if (result->format == TC_RESULT_TEXT) {
		hold_cell(result, column, cell);
		if (is_last && result->waiting.size > MOST_WAITING)
			print_waiting(result);
	} else if (result->format == TC_RESULT_CSV) {
		if (cell.data && column->kind == TC_CELL_TEXT)
			tc_quote_csv(out, cell);
		else if (cell.data)
			tc_buf_add(out, cell.data, cell.size);
		tc_buf_add_char(out, is_last ? '\n' : ',');
	} else {
		add_json(out, column, cell);
		tc_buf_add_text(out, is_last ? "}\n" : "");
	}
	if (!is_last)
		return 0;
	result->column = 0;
	return tc_flush_if_full(result->fd, out, err);
}

int tc_result_finish(struct tc_result *result, struct tc_error *err)
{
	print_waiting(result);
	return tc_buf_check(&result->cleaned, err) ? -1 : tc_flush(result->fd, &result->out, err);
}
