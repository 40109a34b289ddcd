/* A table for people to read, before it is laid out as text or as a web page. */
#pragma once

#include "model/machine.h"

#define TC_SHEET_COLUMNS 12

struct tc_sheet {
	const char *title; /* NULL for a list of facts, which has no headings either */
	/* A heading that starts with > has its column aligned to the right. */
	const char *headings[TC_SHEET_COLUMNS];
	size_t columns;
	struct tc_strings cells; /* row by row; each is one line of printable text */
	bool follows_another;
	bool failed;
};

typedef void tc_sheet_printer(const struct tc_sheet *sheet, struct tc_buf *out);

void tc_cell(struct tc_sheet *sheet, const char *format, ...) TC_PRINTF(2, 3);
void tc_count_cell(struct tc_sheet *sheet, uint64_t count);
void tc_share_cell(struct tc_sheet *sheet, uint64_t part, uint64_t whole);
void tc_duration_cell(struct tc_sheet *sheet, const struct tc_machine *machine, uint64_t duration);
void tc_time_cell(struct tc_sheet *sheet, const struct tc_machine *machine, uint64_t time);
void tc_task_cell(struct tc_sheet *sheet, struct tc_who task);

/* Lays SHEET out in aligned columns. */
tc_sheet_printer tc_sheet_text;
/* Hands SHEET to PRINT if it has rows, and frees it. */
void tc_sheet_finish(struct tc_sheet *sheet, tc_sheet_printer *print, struct tc_buf *out);

struct tc_words {
	char text[160];
};

/* In us, ms or s with so many places; or in ticks, if the machine's clock only counts. */
struct tc_words tc_duration_words(const struct tc_machine *machine, uint64_t duration, int places);
/* As `report` prints it, and as --from takes it. */
struct tc_words tc_time_words(const struct tc_machine *machine, uint64_t time);
/* NAME-PID, printable and on one line. */
struct tc_words tc_task_words(struct tc_who task);
/* Any other traced text, likewise. It is cut to fit. */
struct tc_words tc_traced_words(const char *text);

/* Appends a line for each of the first MOST frames that are not the tracer's own. */
void tc_add_stack_lines(struct tc_buf *out, struct tc_machine *machine, const struct tc_node *stack,
			int indent, size_t most);
/* Appends all of those frames as a JSON array. */
void tc_add_stack_json(struct tc_buf *out, struct tc_machine *machine, const struct tc_node *stack);
/* Appends the members "pid" and "task". */
void tc_add_task_json(struct tc_buf *out, struct tc_who task);
