/* Gives out names that differ in more than letter case, as file systems and SQL need. */
#pragma once

#include "base/common.h"

struct tc_name_set {
	void *tree; /* of tsearch(3) */
};

void tc_name_set_free(struct tc_name_set *set);

/*
 * Lends WANTED with ENDING after it, made of letters, digits and _, and with _2, _3... added if
 * that is taken. NULL when memory runs out.
 */
const char *tc_name_set_add(struct tc_name_set *set, const char *wanted, const char *ending);
