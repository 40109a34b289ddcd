/*
 * The two halves of rendering. tc_renderer_note sees events one at a time and in order, and writes
 * down all that depends on the past. tc_line_print needs only that, so any thread may call it.
 */
#pragma once

#include "render/body.h"

/* Text that starts or continues many lines. Its storage is padded for copying in whole blocks. */
#define TC_PIECE_BLOCK 32

struct tc_piece {
	size_t size;
	char text[];
};

/* One kind of event in one buffer. */
struct tc_line_kind {
	struct tc_body body;
	struct tc_piece *name; /* with the spaces around it */
	bool counts_nanoseconds;
	bool in_order; /* its line must be made as it is noted */
};

struct tc_line {
	struct tc_record record;
	const struct tc_line_kind *kind;
	const struct tc_piece *task; /* all before the CPU's number */
	int64_t delta;		     /* from the line before, or TC_NO_DELTA */
};

#define TC_NO_DELTA INT64_MIN

/* NULL when memory runs out. TASK is NULL if its name is not known. */
struct tc_piece *tc_piece_for_task(const struct tc_render_options *options, const char *prefix,
				   const struct tc_comm *task, int32_t pid);
struct tc_piece *tc_piece_for_name(const struct tc_render_options *options, const char *name);

/* Appends TIME as lines show it, padded to their column. */
void tc_add_time(struct tc_buf *out, uint64_t time, bool counts_nanoseconds, bool show_nanoseconds);

/* Appends to TEXT what is ready at once. True if LINE was filled, and must follow that. */
bool tc_renderer_note(struct tc_renderer *renderer, const struct tc_event *event,
		      struct tc_line *line, struct tc_buf *text);
const struct tc_render_options *tc_renderer_options(const struct tc_renderer *renderer);

void tc_line_print(const struct tc_render_options *options, const struct tc_line *line,
		   struct tc_buf *out);
void tc_line_print_body(const struct tc_render_options *options, const struct tc_line *line,
			struct tc_buf *out);
