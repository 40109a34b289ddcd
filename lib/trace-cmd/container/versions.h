/* What follows a file's initial header, in version6.c and version7.c. */
#pragma once

#include "container/contents.h"

int tc_read_version6(struct tc_contents *contents, struct tc_error *err);
int tc_read_version7(struct tc_contents *contents, struct tc_error *err);
/* Reads a section's header. Its body may run past the end of the file. */
int tc_read_section(const struct tc_contents *contents, uint64_t offset, struct tc_section *section,
		    struct tc_error *err);
