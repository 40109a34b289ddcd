/* A summary as text, and as a web page. Both show the same tables. */
#pragma once

#include "analysis/summary.h"

/* With a timeline of this many cells, and the limits on rows and text, a page stays under 5 MB. */
#define TC_SUMMARY_MOST_CELLS 131072

void tc_summary_text(const struct tc_summary *summary, struct tc_buf *out);
void tc_summary_html(const struct tc_summary *summary, struct tc_buf *out);

#define TC_SHEET_COLUMNS 10

struct tc_sheet {
	const char *title; /* NULL for a file's facts, which has no headings either */
	/* A heading that starts with > has its column aligned to the right. */
	const char *headings[TC_SHEET_COLUMNS];
	size_t columns;
	struct tc_strings cells; /* row by row; each is one line of printable text */
	bool follows_another;
	bool failed;
};

typedef void tc_sheet_printer(const struct tc_sheet *sheet, struct tc_buf *out);

/* Makes each table that has rows, and hands it to PRINT. */
void tc_summary_sheets(const struct tc_summary *summary, tc_sheet_printer *print,
		       struct tc_buf *out);
