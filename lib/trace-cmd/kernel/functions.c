#include "kernel/functions.h"

#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>

#include "base/text.h"

#define MODULE_MARK ":mod:"
/* From this many names on, it pays to read all functions once and write line numbers. */
#define MANY_NAMES 8

bool tc_is_function_list(const char *file)
{
	return tc_starts_with(file, "set_graph_") || strcmp(file, "set_ftrace_filter") == 0 ||
	       strcmp(file, "set_ftrace_notrace") == 0;
}

bool tc_is_function_command(const char *item)
{
	return strchr(item, ':') && !strstr(item, MODULE_MARK);
}

/* The kernel shows "name [module]" but takes "name:mod:module". */
static void add_item(struct tc_buf *items, const char *shown, bool with_module)
{
	const char *module = strstr(shown, " [");

	if (items->size)
		tc_buf_add_char(items, '\n');
	tc_buf_add(items, shown, strcspn(shown, " "));
	if (module && with_module)
		tc_buf_printf(items, MODULE_MARK "%.*s", (int)strcspn(module + 2, "]"), module + 2);
}

char *tc_function_list_get(const struct tc_tracefs *fs, const char *instance, const char *file,
			   struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings lines = { 0 };
	TC_AUTO_BUF struct tc_buf items = { 0 };

	if (tc_tracefs_get_lines(fs, instance, file, &lines, err))
		return NULL;
	tc_buf_reserve(&items, 1);
	for (size_t i = 0; i < lines.count; i++)
		if (!tc_is_function_command(lines.items[i]))
			add_item(&items, lines.items[i], !tc_starts_with(file, "set_graph_"));
	return tc_buf_check(&items, err) ? NULL : tc_buf_take(&items);
}

static int split_sorted(const char *text, struct tc_strings *lines, struct tc_error *err)
{
	TC_AUTO_FREE char *copy = strdup(text);

	if (!copy)
		return tc_fail_memory(err);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
		if (*line && tc_strings_add(lines, line, err))
			return -1;
	tc_strings_sort(lines);
	return 0;
}

static bool all_within(const struct tc_strings *some, const struct tc_strings *sorted)
{
	for (size_t i = 0; i < some->count; i++)
		if (!tc_strings_search(sorted, some->items[i]))
			return false;
	return true;
}

/*
 * For each name the kernel searches all of its functions, so a list of thousands takes minutes. A
 * line number needs no search. Numbers shift as modules come and go, hence the check afterwards.
 */
static bool put_by_number(const struct tc_tracefs *fs, const char *instance, const char *file,
			  const struct tc_strings *wanted)
{
	TC_AUTO(tc_strings_free) struct tc_strings all = { 0 }, got = { 0 };
	TC_AUTO_BUF struct tc_buf numbers = { 0 }, item = { 0 };
	TC_AUTO_FREE char *result = NULL;
	struct tc_error err;

	if (tc_tracefs_get_lines(fs, TC_TOP, TC_ALL_FUNCTIONS, &all, &err))
		return false;
	for (size_t i = 0; i < all.count; i++) {
		item.size = 0;
		add_item(&item, all.items[i], true);
		if (tc_strings_search(wanted, tc_buf_text(&item)))
			tc_buf_printf(&numbers, "%s%zu", numbers.size ? "\n" : "", i + 1);
	}
	if (!numbers.size || tc_tracefs_write(fs, instance, file, tc_buf_text(&numbers), &err))
		return false;
	result = tc_function_list_get(fs, instance, file, &err);
	return result && split_sorted(result, &got, &err) == 0 && all_within(wanted, &got) &&
	       all_within(&got, wanted);
}

/* Whether the line SHOWN belongs to the module that ITEM names, if it names one. */
static bool in_module(const char *item, const char *shown)
{
	const char *module = strstr(item, MODULE_MARK);
	char glob[128];

	if (!module)
		return true;
	snprintf(glob, sizeof(glob), "* \\[%s]", module + strlen(MODULE_MARK));
	return fnmatch(glob, shown, 0) == 0;
}

int tc_no_such_function(const struct tc_tracefs *fs, const char *item, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings names = { 0 };
	struct tc_suggestion suggestion = { .typed = item };

	tc_tracefs_get_words(fs, TC_TOP, TC_ALL_FUNCTIONS, &names, err);
	for (size_t i = 0; i < names.count; i++)
		tc_suggestion_offer(&suggestion, names.items[i]);
	tc_error_set(err, EINVAL, "no traceable function matches '%s'", item);
	if (suggestion.best)
		return tc_hint(err, "Did you mean %s?", suggestion.best);
	return tc_hint(err, "'trace-cmd list -f PATTERN' searches them. Inlined functions, and "
			    "those of modules that are not loaded, cannot be traced.");
}

/* ALL has a line for each function: "NAME" or "NAME [MODULE]". */
static bool matches_any(const char *item, const struct tc_strings *all)
{
	const int length = (int)strcspn(item, ":");
	char alone[512], with_module[512];

	snprintf(alone, sizeof(alone), "%.*s", length, item);
	snprintf(with_module, sizeof(with_module), "%.*s \\[*", length, item);
	for (size_t i = 0; i < all->count; i++)
		if ((fnmatch(alone, all->items[i], 0) == 0 ||
		     fnmatch(with_module, all->items[i], 0) == 0) &&
		    in_module(item, all->items[i]))
			return true;
	return !length || *item == '!';
}

int tc_function_list_sift(const struct tc_tracefs *fs, struct tc_buf *items,
			  struct tc_strings *unknown, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings all = { 0 };
	TC_AUTO_FREE char *given = tc_buf_take(items);

	if (!given)
		return tc_fail_memory(err);
	if (tc_tracefs_get_lines(fs, TC_TOP, TC_ALL_FUNCTIONS, &all, err))
		return -1;
	for (char *rest = given, *item; (item = strsep(&rest, "\n"));) {
		if (matches_any(item, &all))
			tc_buf_printf(items, "%s%s", items->size ? "\n" : "", item);
		else if (tc_strings_add(unknown, item, err))
			return -1;
	}
	return tc_buf_check(items, err);
}

/* The kernel takes a module name such as 9p for a line number, unless it is written as a glob. */
static const char *guard_modules(const char *items, struct tc_buf *out)
{
	for (const char *mark; (mark = strstr(items, MODULE_MARK));) {
		const char *module = mark + strlen(MODULE_MARK);

		tc_buf_add(out, items, (size_t)(module - items));
		items = module;
		if (isdigit((unsigned char)*module))
			tc_buf_printf(out, "[%c]", *items++);
	}
	tc_buf_add_text(out, items);
	return tc_buf_text(out);
}

int tc_function_list_put(const struct tc_tracefs *fs, const char *instance, const char *file,
			 const char *items, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings sorted = { 0 };
	TC_AUTO_BUF struct tc_buf guarded = { 0 };

	if (split_sorted(items, &sorted, err))
		return -1;
	if (sorted.count >= MANY_NAMES && !strpbrk(items, "*?[!") &&
	    tc_starts_with(file, "set_ftrace_") && put_by_number(fs, instance, file, &sorted))
		return 0;
	return tc_tracefs_write(fs, instance, file, guard_modules(items, &guarded), err);
}

/* Without REGEX, the name in PATTERN is a glob. */
static int add_matches(const struct tc_tracefs *fs, const char *pattern, const regex_t *regex,
		       bool with_module, struct tc_buf *items, struct tc_strings *unknown,
		       struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings all = { 0 };
	TC_AUTO_FREE char *glob = strndup(pattern, strcspn(pattern, ":"));
	const size_t size_before = items->size;

	if (!glob)
		return tc_fail_memory(err);
	if (tc_tracefs_get_lines(fs, TC_TOP, TC_ALL_FUNCTIONS, &all, err))
		return -1;
	for (size_t i = 0; i < all.count; i++) {
		TC_AUTO_FREE char *name = strndup(all.items[i], strcspn(all.items[i], " "));

		if (name && in_module(pattern, all.items[i]) &&
		    (regex ? regexec(regex, name, 0, NULL, 0) : fnmatch(glob, name, 0)) == 0)
			add_item(items, all.items[i], with_module);
	}
	if (items->size == size_before)
		return tc_strings_add(unknown, pattern, err);
	return tc_buf_check(items, err);
}

int tc_function_list_add(const struct tc_tracefs *fs, const char *file, const char *pattern,
			 struct tc_buf *items, struct tc_strings *unknown, struct tc_error *err)
{
	const bool knows_modules = !tc_starts_with(file, "set_graph_");
	TC_AUTO_BUF struct tc_buf anchored = { 0 };
	regex_t regex;
	int result;

	if (!strpbrk(pattern, "^$+|({\\") && !strstr(pattern, ".*")) {
		if (!knows_modules && strstr(pattern, MODULE_MARK))
			return add_matches(fs, pattern, NULL, false, items, unknown, err);
		tc_buf_printf(items, "%s%s", items->size ? "\n" : "", pattern);
		return tc_buf_check(items, err);
	}
	tc_buf_printf(&anchored, "^(%.*s)$", (int)strcspn(pattern, ":"), pattern);
	if (regcomp(&regex, tc_buf_text(&anchored), REG_EXTENDED | REG_ICASE | REG_NOSUB))
		return tc_fail(err, EINVAL, "'%s' is neither a glob nor a regular expression",
			       pattern);
	result = add_matches(fs, pattern, &regex, knows_modules, items, unknown, err);
	regfree(&regex);
	return result;
}
