/* Showing the kernel's own text. */
#pragma once

#include "kernel/tracefs.h"

/* Copies a control file to standard output as it comes, so that a pipe file is shown live. */
int print_control_file(const struct tc_tracefs *fs, const char *instance, const char *file,
		       struct tc_error *err);
