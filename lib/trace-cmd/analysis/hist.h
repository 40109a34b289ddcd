/* Which events and functions occur most, and through which callers. */
#pragma once

#include "model/model.h"

/* Runs MODEL, and appends the text. */
int tc_hist(struct tc_model *model, bool merge_tasks, struct tc_buf *out, struct tc_error *err);
