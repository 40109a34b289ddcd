/* The comparison of two runs, for people and for scripts. */
#pragma once

#include "analysis/diff.h"
#include "analysis/flame.h"

/* ALL adds the rows that are alike, and names all that was left out. */
void tc_diff_text(const struct tc_diff *diff, bool all, struct tc_buf *out);
void tc_diff_json(const struct tc_diff *diff, struct tc_buf *out);
/* Appends ROW as a phrase. */
void tc_diff_row_words(const struct tc_diff_row *row, struct tc_buf *out);
/* Appends one flame graph of both runs, coloured by change. Fails if they weigh different things.
 */
int tc_diff_flame_svg(const struct tc_diff *diff, const struct tc_flame flames[TC_SIDES],
		      struct tc_buf *out, struct tc_error *err);
