/* The names that a print fmt gives to numbers, which are right for the kernel that was traced. */
#pragma once

#include <stdio.h>

#include "event/format.h"

struct tc_value_name {
	uint64_t value;
	char name[48];
};

/* Reads a number or a sum of them, in any parentheses, up to a comma. NULL for anything else. */
static inline const char *tc_read_table_value(const char *at, uint64_t *value)
{
	for (*value = 0;; at++) {
		char *end;

		at += strspn(at, " (");
		*value += strtoull(at, &end, 0);
		if (end == at)
			return NULL;
		at = end + strspn(end, "uUlL) ");
		if (*at != '+')
			return *at == ',' ? at : NULL;
	}
}

/* Reads the next `{ NUMBER, "name" }` from *TEXT and moves past it; false if there is none. */
static inline bool tc_next_value_name(const char **text, struct tc_value_name *pair)
{
	for (const char *at = *text; at && (at = strchr(at, '{')); at++) {
		const char *comma = tc_read_table_value(at + 1, &pair->value);

		if (comma && sscanf(comma, ", \"%47[^\"]", pair->name) == 1) {
			*text = comma;
			return true;
		}
	}
	return false;
}
