/*
 * A probe fetches a fixed number of bytes, so it also takes what lies after a shorter buffer, such
 * as the environment after a program's arguments. That is erased before it is stored.
 */
#pragma once

#include "recorder/trimmer.h"
#include "syscalls/inputs.h"

/* The zero value can be freed. */
struct tc_content_trimmer {
	struct tc_trimmer base;
	struct tc_catalog *catalog;
	struct tc_view_input *inputs; /* by the format's index */
};

int tc_content_trimmer_init(struct tc_content_trimmer *trimmer, struct tc_metadata *meta,
			    struct tc_error *err);
void tc_content_trimmer_free(struct tc_content_trimmer *trimmer);
