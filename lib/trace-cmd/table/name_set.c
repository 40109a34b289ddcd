#include "table/name_set.h"

#include <ctype.h>
#include <search.h>

#include "base/buf.h"

#define LONGEST_STEM 100

struct taken_name {
	const char *name;
	unsigned last_number; /* that was put after this name to make another */
	char text[];
};

static int compare(const void *left, const void *right)
{
	const struct taken_name *a = left, *b = right;

	return strcasecmp(a->name, b->name);
}

void tc_name_set_free(struct tc_name_set *set)
{
	tdestroy(set->tree, free);
}

static struct taken_name *find(const struct tc_name_set *set, const struct tc_buf *name)
{
	struct taken_name **found =
		tfind(&(struct taken_name){ tc_buf_text(name) }, &set->tree, compare);

	return found ? *found : NULL;
}

const char *tc_name_set_add(struct tc_name_set *set, const char *wanted, const char *ending)
{
	TC_AUTO_BUF struct tc_buf name = { 0 };
	struct taken_name *first, *entry;
	size_t stem;

	for (; *wanted && name.size < LONGEST_STEM; wanted++)
		tc_buf_add_char(&name, isalnum((unsigned char)*wanted) ? *wanted : '_');
	tc_buf_add_text(&name, name.size ? ending : "_");
	stem = name.size;
	first = find(set, &name);
	while (first && !name.failed && find(set, &name)) {
		name.size = stem;
		tc_buf_printf(&name, "_%u", ++first->last_number);
	}
	entry = name.failed ? NULL : malloc(sizeof(*entry) + name.size + 1);
	if (!entry)
		return NULL;
	entry->name = memcpy(entry->text, tc_buf_text(&name), name.size + 1);
	entry->last_number = 1;
	if (tsearch(entry, &set->tree, compare))
		return entry->name;
	free(entry);
	return NULL;
}
