/* Which events and functions occur most, and through which callers. */
#pragma once

#include "stream/selection.h"

/* Reads SELECTION, which has one trace, to its end, and appends the text. */
int tc_hist(struct tc_selection *selection, bool merge_tasks, struct tc_buf *out,
	    struct tc_error *err);
