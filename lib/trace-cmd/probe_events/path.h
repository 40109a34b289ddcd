/* From the name of a program to an absolute path without links. Each gives the caller it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* As a shell does, but the current folder comes first. */
char *tc_program_path(const char *name, struct tc_error *err);
/* NAME and every link on its way start from the root of PROCESS; the result leads through /proc. */
char *tc_program_path_in(pid_t process, const char *name, struct tc_error *err);
