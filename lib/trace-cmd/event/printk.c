#include "event/printk.h"

#include <string.h>

#include "base/array.h"

struct tc_printk {
	char *text; /* the entries point into it */
	TC_ARRAY(struct tc_printk_entry) entries;
};

/* The kernel escapes only newline, tab and quote, so any other backslash stands for itself. */
static void unescape(char *text)
{
	char *out = text;

	for (; *text; text++) {
		if (*text == '\\' && text[1] && strchr("nt\"", text[1])) {
			text++;
			*out++ = *text == 'n' ? '\n' : *text == 't' ? '\t' : '"';
		} else {
			*out++ = *text;
		}
	}
	*out = '\0';
}

/* A line is `0xADDRESS : "TEXT"`. */
static bool parse_line(char *line, struct tc_printk_entry *entry)
{
	char *open = strchr(line, '"'), *close = strrchr(line, '"'), *end;

	entry->address = strtoull(line, &end, 16);
	if (end == line || open == close)
		return false;
	*close = '\0';
	entry->text = open + 1;
	unescape(entry->text);
	return true;
}

static int compare_addresses(const void *a, const void *b)
{
	const struct tc_printk_entry *left = a, *right = b;

	return left->address < right->address ? -1 : left->address > right->address;
}

static int load(struct tc_printk *printk, const char *text, struct tc_error *err)
{
	char *rest;

	if (!printk || !(rest = printk->text = strdup(text)))
		return tc_fail_memory(err);
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct tc_printk_entry parsed, *entry;

		if (!parse_line(line, &parsed))
			continue;
		entry = TC_PUSH(&printk->entries);
		if (!entry)
			return tc_fail_memory(err);
		*entry = parsed;
	}
	if (printk->entries.count)
		qsort(printk->entries.items, printk->entries.count, sizeof(struct tc_printk_entry),
		      compare_addresses);
	return 0;
}

struct tc_printk *tc_printk_new(const char *text, struct tc_error *err)
{
	struct tc_printk *printk = calloc(1, sizeof(*printk));

	if (load(printk, text, err) == 0)
		return printk;
	tc_printk_free(printk);
	return NULL;
}

void tc_printk_free(struct tc_printk *printk)
{
	if (!printk)
		return;
	free(printk->entries.items);
	free(printk->text);
	free(printk);
}

const char *tc_printk_find(const struct tc_printk *printk, uint64_t address)
{
	const struct tc_printk_entry key = { .address = address }, *found;

	if (!printk || !printk->entries.count)
		return NULL;
	found = bsearch(&key, printk->entries.items, printk->entries.count, sizeof(key),
			compare_addresses);
	return found ? found->text : NULL;
}

const struct tc_printk_entry *tc_printk_entries(const struct tc_printk *printk, size_t *count)
{
	*count = printk ? printk->entries.count : 0;
	return printk ? printk->entries.items : NULL;
}
