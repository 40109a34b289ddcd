/*
 * One CSV file of all kinds of event, in time order, with a column for each name that any of their
 * fields has. The header is known only at the end, so the lines wait in a scratch file.
 */
#include <stdio.h>

#include "base/flush.h"
#include "container/draft.h"
#include "export/csv.h"
#include "export/export.h"
#include "export/schema.h"
#include "stream/lost.h"

/* Every line has a comma for each, so the file would grow with the square of the kinds of event. */
#define MOST_COLUMNS 2000

/* Where one of a table's columns goes. */
struct placement {
	size_t place; /* in the file's own columns */
	const struct tc_column *column;
};

/* Before each line in the scratch file. */
struct line_head {
	uint32_t size, width;
};

struct sheet {
	struct tc_tables tables;
	const char *names[MOST_COLUMNS];
	size_t width;
	struct tc_map placements; /* by table index: an array, ordered by place */
	struct tc_draft scratch;
	struct tc_buf out, text;
};

static void free_sheet(struct sheet *sheet)
{
	tc_buf_free(&sheet->out);
	tc_buf_free(&sheet->text);
	tc_draft_close(&sheet->scratch);
	tc_map_free(&sheet->placements, free);
	tc_tables_free(&sheet->tables);
}

static int by_place(const void *left, const void *right)
{
	const struct placement *a = left, *b = right;

	return (a->place > b->place) - (a->place < b->place);
}

static const struct placement *place_columns(struct sheet *sheet, const struct tc_table *table,
					     struct tc_error *err)
{
	const size_t count = table->columns.count;
	struct placement *all =
		tc_map_obtain(&sheet->placements, table->index, (count + 1) * sizeof(*all));

	if (!all) {
		tc_fail_memory(err);
		return NULL;
	}
	for (size_t i = 0; i < count; i++) {
		const struct tc_column *column = &table->columns.items[i];
		size_t place = 0;

		while (place < sheet->width && strcasecmp(sheet->names[place], column->name) != 0)
			place++;
		if (place == MOST_COLUMNS) {
			tc_error_set(err, E2BIG, "the events have over %d different fields",
				     MOST_COLUMNS);
			tc_error_set_hint(err,
					  "Choose fewer events with -F, or end the name with / "
					  "for a folder with a file for each kind.");
			return NULL;
		}
		if (place == sheet->width)
			sheet->names[sheet->width++] = column->name;
		all[i] = (struct placement){ place, column };
	}
	qsort(all, count, sizeof(*all), by_place);
	return all;
}

static int add_line(struct sheet *sheet, const struct tc_row *row, struct tc_error *err)
{
	const struct placement *cells = tc_map_get(&sheet->placements, row->table->index);
	struct tc_buf *out = &sheet->out;
	const size_t start = out->size;
	struct line_head head = { 0 };

	if (!cells && !(cells = place_columns(sheet, row->table, err)))
		return -1;
	tc_buf_add(out, &head, sizeof(head));
	tc_csv_add_common(out, row);
	tc_buf_printf(out, ",\"%s\"", row->table->name);
	for (size_t i = 0; i < row->table->columns.count; i++) {
		tc_buf_fill(out, ',', cells[i].place + 1 - head.width);
		head.width = (uint32_t)cells[i].place + 1;
		tc_csv_add_cell(out, row, cells[i].column, &sheet->text);
	}
	if (tc_buf_check(out, err))
		return -1;
	head.size = (uint32_t)(out->size - start - sizeof(head));
	memcpy(out->data + start, &head, sizeof(head));
	return tc_flush_if_full(sheet->scratch.fd, out, err);
}

static void end_line(struct sheet *sheet, size_t width)
{
	tc_buf_fill(&sheet->out, ',', sheet->width - width);
	tc_buf_add_char(&sheet->out, '\n');
}

static void close_file(FILE **file)
{
	if (*file)
		fclose(*file);
}

static int copy_lines(struct sheet *sheet, int fd, struct tc_error *err)
{
	TC_AUTO(close_file) FILE *lines = fdopen(sheet->scratch.fd, "r");
	struct line_head head;

	if (!lines)
		return tc_fail_memory(err);
	sheet->scratch.fd = -1;
	rewind(lines);
	while (fread(&head, sizeof(head), 1, lines) == 1) {
		char *room = tc_buf_reserve(&sheet->out, head.size);

		if (!room)
			return tc_fail_memory(err);
		sheet->out.size += fread(room, 1, head.size, lines);
		end_line(sheet, head.width);
		if (tc_flush_if_full(fd, &sheet->out, err))
			return -1;
	}
	return ferror(lines) ? tc_fail_errno(err, "cannot read a scratch file") : 0;
}

static void add_header(struct sheet *sheet)
{
	for (size_t i = 0; i < TC_COMMON_COLUMNS; i++)
		tc_buf_printf(&sheet->out, "%s,", tc_table_column(NULL, i).name);
	tc_buf_add_text(&sheet->out, "common_event");
	for (size_t i = 0; i < sheet->width; i++)
		tc_buf_printf(&sheet->out, ",%s", sheet->names[i]);
	tc_buf_add_char(&sheet->out, '\n');
}

/* No schema.json lies beside this file to say it. */
static void mark_partial_traces(struct sheet *sheet, const struct tc_stream *stream)
{
	for (size_t i = 0; i < tc_stream_trace_count(stream); i++) {
		struct tc_error why;

		if (!tc_trace_is_partial(tc_stream_trace(stream, i), &why))
			continue;
		tc_buf_fill(&sheet->out, ',', TC_COMMON_TRACE);
		tc_buf_printf(&sheet->out, "%zu", i);
		tc_buf_fill(&sheet->out, ',', TC_COMMON_COLUMNS - TC_COMMON_TRACE);
		tc_buf_add_text(&sheet->out, "\"cut_short\"");
		end_line(sheet, 0);
	}
}

int tc_export_csv_file(struct tc_selection *selection, const struct tc_export_options *options,
		       struct tc_error *err)
{
	TC_AUTO(free_sheet) struct sheet sheet = { .scratch.fd = -1 };
	struct tc_row row;

	if (tc_draft_create_file(&sheet.scratch, options->path))
		return tc_fail_errno(err, "cannot create a scratch file beside %s", options->path);
	if (tc_tables_start(&sheet.tables, selection, err))
		return -1;
	while (tc_tables_next(&sheet.tables, &row))
		if (add_line(&sheet, &row, err))
			return -1;
	if (tc_buf_check(&sheet.text, err) || tc_flush(sheet.scratch.fd, &sheet.out, err))
		return -1;
	add_header(&sheet);
	if (copy_lines(&sheet, options->fd, err))
		return -1;
	mark_partial_traces(&sheet, tc_selection_stream(selection));
	if (tc_flush(options->fd, &sheet.out, err))
		return -1;
	return tc_schema_finish(&sheet.tables, options->schema, err);
}
