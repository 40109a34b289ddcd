/* The forms of `probe` that only look: each prints to the standard output. */
#pragma once

#include <stdio.h>

#include "probe_events/target.h"

struct probing_view {
	const char *filter; /* or NULL */
	bool externs;
	bool ranges;
	bool mangled;
};

int probing_show_lines(struct tc_probe_targets *targets, const char *range, struct tc_error *err);
int probing_show_variables(struct tc_probe_targets *targets, const char *point,
			   const struct probing_view *view, struct tc_error *err);
int probing_show_functions(struct tc_probe_targets *targets, const struct probing_view *view,
			   struct tc_error *err);
int probing_show_events(struct tc_probe_targets *targets, const char *filter, struct tc_error *err);

/*
 * Prints TEXT and a newline. Names and sources are foreign, so control characters are spelled out.
 */
void probing_print(FILE *stream, const char *format, ...) TC_PRINTF(2, 3);
