/* A summary as text, and as a web page. Both show the same tables. */
#pragma once

#include "analysis/summary.h"
#include "export/sheet.h"

/* With a timeline of this many cells, and the limits on rows and text, a page stays under 5 MB. */
#define TC_SUMMARY_MOST_CELLS 131072

void tc_summary_text(const struct tc_summary *summary, struct tc_buf *out);
void tc_summary_html(const struct tc_summary *summary, struct tc_buf *out);

/* Makes each table that has rows, and hands it to PRINT. */
void tc_summary_sheets(const struct tc_summary *summary, tc_sheet_printer *print,
		       struct tc_buf *out);
