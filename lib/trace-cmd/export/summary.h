/* The tables of a summary, for text and for the viewer. */
#pragma once

#include "analysis/summary.h"
#include "export/sheet.h"

void tc_summary_text(const struct tc_summary *summary, struct tc_buf *out);

/* Makes each table that has rows, and hands it to PRINT. */
void tc_summary_sheets(const struct tc_summary *summary, tc_sheet_printer *print,
		       struct tc_buf *out);
