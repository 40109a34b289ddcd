/* Lists of strings that tc_strings_sort has put in order. */
#pragma once

#include <string.h>

#include "base/array.h"

static inline bool tc_strings_search(const struct tc_strings *sorted, const char *text)
{
	for (size_t low = 0, high = sorted->count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const int order = strcmp(text, sorted->items[middle]);

		if (order == 0)
			return true;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return false;
}

/* Sorts, and keeps one of each. */
static inline void tc_strings_sort_unique(struct tc_strings *strings)
{
	size_t kept = 0;

	tc_strings_sort(strings);
	for (size_t i = 0; i < strings->count; i++) {
		if (kept && strcmp(strings->items[kept - 1], strings->items[i]) == 0)
			free(strings->items[i]);
		else
			strings->items[kept++] = strings->items[i];
	}
	strings->count = kept;
}
