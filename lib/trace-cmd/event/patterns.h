/* Regular expressions that choose kinds of event by name. The zero value chooses none. */
#pragma once

#include <regex.h>

#include "event/format.h"

struct tc_patterns {
	regex_t *items;
	size_t count, capacity;
};

int tc_patterns_compile(struct tc_patterns *patterns, const struct tc_strings *texts,
			struct tc_error *err);
/* Whether one of them is found in the event's name, or in "system:name". */
bool tc_patterns_match(const struct tc_patterns *patterns, const struct tc_format *format);
void tc_patterns_free(struct tc_patterns *patterns);
