/* Growing arrays; the zero value is an empty one. */
#pragma once

#include "base/error.h"

#define TC_ARRAY(type)                                                                             \
	struct {                                                                                   \
		__typeof__(type) *items;                                                           \
		size_t count, capacity;                                                            \
	}

/* Appends a zeroed item and lends it until the next push. NULL when memory runs out. */
#define TC_PUSH(array)                                                                             \
	((__typeof__((array)->items))tc_array_push(&(array)->items, &(array)->count,               \
						   &(array)->capacity, sizeof(*(array)->items)))

void *tc_array_push(void *items_address, size_t *count, size_t *capacity, size_t item_size);

/* A list of strings that it owns. */
struct tc_strings {
	char **items;
	size_t count, capacity;
};

int tc_strings_add(struct tc_strings *strings, const char *text, struct tc_error *err);
bool tc_strings_contain(const struct tc_strings *strings, const char *text);
void tc_strings_sort(struct tc_strings *strings);
/* Sorts, and keeps one of each. */
void tc_strings_sort_unique(struct tc_strings *strings);
/* As tc_strings_contain, but by bisection. */
bool tc_strings_search(const struct tc_strings *sorted, const char *text);
void tc_strings_free(struct tc_strings *strings);
