#include "base/array.h"

#include <string.h>

void *tc_array_push(void *items_address, size_t *count, size_t *capacity, size_t item_size)
{
	char *items;

	memcpy(&items, items_address, sizeof(items));
	if (*count == *capacity) {
		const size_t wanted = *capacity ? *capacity * 2 : 8;

		items = reallocarray(items, wanted, item_size);
		if (!items)
			return NULL;
		memcpy(items_address, &items, sizeof(items));
		*capacity = wanted;
	}
	return memset(items + (*count)++ * item_size, 0, item_size);
}

int tc_strings_add(struct tc_strings *strings, const char *text, struct tc_error *err)
{
	TC_AUTO_FREE char *copy = strdup(text);
	char **item = copy ? TC_PUSH(strings) : NULL;

	if (!item)
		return tc_fail_memory(err);
	*item = TC_TAKE(copy);
	return 0;
}

bool tc_strings_contain(const struct tc_strings *strings, const char *text)
{
	for (size_t i = 0; i < strings->count; i++)
		if (strcmp(strings->items[i], text) == 0)
			return true;
	return false;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void tc_strings_sort(struct tc_strings *strings)
{
	if (strings->count)
		qsort(strings->items, strings->count, sizeof(*strings->items), compare_strings);
}

void tc_strings_free(struct tc_strings *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		free(strings->items[i]);
	free(strings->items);
	*strings = (struct tc_strings){ 0 };
}

void tc_strings_sort_unique(struct tc_strings *strings)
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

bool tc_strings_search(const struct tc_strings *sorted, const char *text)
{
	return sorted->count &&
	       bsearch(&text, sorted->items, sorted->count, sizeof(text), compare_strings);
}
