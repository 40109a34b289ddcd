/* Finds pages in a version 7 file that has lost the description of its buffers. */
#pragma once

#include "container/contents.h"

/* Adds a buffer for a section of pages whose option is gone. */
int tc_salvage_pages(struct tc_contents *contents, const struct tc_section *section,
		     struct tc_error *err);
