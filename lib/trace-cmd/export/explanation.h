/* What `explain` prints. */
#pragma once

#include "analysis/verdict.h"

/* One line, without its end: who took how long, and mainly why. */
void tc_add_headline(struct tc_buf *out, const struct tc_delay *delay,
		     const struct tc_verdict *verdict);
/* What a task was doing in one part, such as "runnable behind hog-213 on CPU 1". */
void tc_add_cause(struct tc_buf *out, const struct tc_node *node);

/* REPORT is the start of a command that prints the traces, to which a span and tasks are added. */
void tc_explanation_text(const struct tc_delays *delays, const char *report, struct tc_buf *out);
void tc_explanation_json(const struct tc_delays *delays, struct tc_buf *out);
