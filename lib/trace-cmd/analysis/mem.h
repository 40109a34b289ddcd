/* How much of the kernel's slab allocations each calling function leaves unused. */
#pragma once

#include "model/model.h"

/* Runs MODEL, and appends the table. */
int tc_mem(struct tc_model *model, struct tc_buf *out, struct tc_error *err);
