/* How much of the kernel's slab allocations each calling function leaves unused. */
#pragma once

#include "stream/selection.h"

/* Reads SELECTION, which has one trace, to its end, and appends the table. */
int tc_mem(struct tc_selection *selection, struct tc_buf *out, struct tc_error *err);
