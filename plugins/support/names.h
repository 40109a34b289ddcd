/* The names that a print fmt gives to numbers, which are right for the kernel that was traced. */
#pragma once

#include <stdio.h>

#include "event/format.h"

struct value_name {
	uint64_t value;
	char name[48];
};

/* Reads the next `{ NUMBER, "name" }` from *TEXT and moves past it; false if there is none. */
static inline bool next_value_name(const char **text, struct value_name *pair)
{
	for (const char *at = *text; at && (at = strchr(at, '{')); at++) {
		char *end;

		pair->value = strtoull(at + 1, &end, 0);
		if (end > at + 1 && sscanf(end, " , \"%47[^\"]", pair->name) == 1) {
			*text = end;
			return true;
		}
	}
	return false;
}
