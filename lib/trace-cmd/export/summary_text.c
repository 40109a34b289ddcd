#include "export/summary.h"

static const char *heading_text(const struct tc_sheet *sheet, size_t column)
{
	return sheet->headings[column] + (*sheet->headings[column] == '>');
}

static void print_cell(const struct tc_sheet *sheet, size_t column, const char *text, int width,
		       struct tc_buf *out)
{
	const bool last = column + 1 == sheet->columns;

	if (*sheet->headings[column] != '>')
		width = last ? 0 : -width;
	tc_buf_printf(out, "%s%*s%s", column || sheet->title ? "  " : "", width, text,
		      last ? "\n" : "");
}

static void print_sheet(const struct tc_sheet *sheet, struct tc_buf *out)
{
	size_t widths[TC_SHEET_COLUMNS] = { 0 };

	for (size_t i = 0; i < sheet->cells.count; i++) {
		const size_t column = i % sheet->columns;

		widths[column] =
			TC_MAX(widths[column], TC_MAX(strlen(sheet->cells.items[i]),
						      strlen(heading_text(sheet, column))));
	}
	tc_buf_add_text(out, sheet->follows_another ? "\n" : "");
	if (sheet->title)
		tc_buf_printf(out, "%s\n", sheet->title);
	for (size_t column = 0; sheet->title && column < sheet->columns; column++)
		print_cell(sheet, column, heading_text(sheet, column), (int)widths[column], out);
	for (size_t i = 0; i < sheet->cells.count; i++)
		print_cell(sheet, i % sheet->columns, sheet->cells.items[i],
			   (int)widths[i % sheet->columns], out);
}

void tc_summary_text(const struct tc_summary *summary, struct tc_buf *out)
{
	tc_summary_sheets(summary, print_sheet, out);
}
