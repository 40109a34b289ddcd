/* What `latency` prints. */
#pragma once

#include "analysis/latency.h"

/* At most MOST_GROUPS rows of groups are given. */
void tc_latency_text(const struct tc_latency *latency, size_t most_groups, struct tc_buf *out);
void tc_latency_json(const struct tc_latency *latency, size_t most_groups, struct tc_buf *out);

/* One row of a list. As JSON, it is an object on a line of its own. */
void tc_latency_list_heading(enum tc_latency_kind kind, bool many_files, struct tc_buf *out);
void tc_latency_row(const struct tc_latency_sample *sample, bool many_files, struct tc_buf *out);
void tc_latency_row_json(const struct tc_latency_sample *sample, struct tc_buf *out);
