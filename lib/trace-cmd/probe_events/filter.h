/* Rules that pick names: shell patterns joined by !, &, | and parentheses. */
#pragma once

#include "base/error.h"

int tc_name_filter_check(const char *rule, struct tc_error *err);
/* GROUP may be NULL. If it is not, a pattern with a colon is held against GROUP:NAME. */
bool tc_name_filter_matches(const char *rule, const char *group, const char *name);
