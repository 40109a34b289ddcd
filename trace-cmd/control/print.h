/* Showing the kernel's own text. */
#pragma once

#include "kernel/tracefs.h"

/* Copies a control file to standard output as it comes, so that a pipe file is shown live. */
int print_control_file(const struct tc_tracefs *fs, const char *instance, const char *file,
		       struct tc_error *err);

/* Appends NAME, or per_cpu/cpuN/NAME unless CPU is negative. Fails if there is no such CPU. */
int cpu_file(const struct tc_tracefs *fs, int64_t cpu, const char *name, struct tc_buf *out,
	     struct tc_error *err);

/* Appends the trace options, in the kernel's order, each with "no" before it if it is off. */
int get_trace_options(const struct tc_tracefs *fs, const char *instance, struct tc_strings *options,
		      struct tc_error *err);
