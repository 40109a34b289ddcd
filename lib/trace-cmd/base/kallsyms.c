#include "base/kallsyms.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

/* Eight hex digits at once: this is most of the cost of loading a kernel's table. */
static bool parse_eight_digits(const char *text, uint64_t *value)
{
	const uint64_t ones = UINT64_C(0x0101010101010101), tops = 0x80 * ones;
	uint64_t word, digits, letters;

	memcpy(&word, text, sizeof(word));
	word = be64toh(word);
	digits = (word + (0x80 - '0') * ones) & ~(word + (0x7f - '9') * ones);
	letters = (word + (0x80 - 'a') * ones) & ~(word + (0x7f - 'f') * ones);
	if (word & tops || ((digits | letters) & tops) != tops)
		return false;
	word = (word & 0x0f * ones) + ((letters & tops) >> 7) * 9;
	word = (word | word >> 4) & UINT64_C(0x00ff00ff00ff00ff);
	word = (word | word >> 8) & UINT64_C(0x0000ffff0000ffff);
	*value = *value << 32 | ((word | word >> 16) & UINT32_MAX);
	return true;
}

static const char *parse_address(const char *at, const char *end, uint64_t *address)
{
	static const char digits[] = "0123456789abcdef";
	const char *digit;

	*address = 0;
	while (end - at >= 8 && parse_eight_digits(at, address))
		at += 8;
	for (; at != end && *at > ' ' && (digit = strchr(digits, *at | 0x20)); at++)
		*address = *address << 4 | (uint64_t)(digit - digits);
	return at;
}

/* A line is "ADDRESS TYPE NAME", then for a module a tab and "[MODULE]". */
static bool parse_line(const char *start, const char *end, struct tc_kallsyms_line *line)
{
	const char *at = parse_address(start, end, &line->address), *bracket;

	end -= end > start && end[-1] == '\r';
	if (end - at < 4 || at[0] != ' ' || at[2] != ' ')
		return false;
	line->type = at[1];
	line->name = at + 3;
	bracket = end[-1] == ']' ? memrchr(line->name, '[', (size_t)(end - line->name)) : NULL;
	if (bracket && bracket > line->name) {
		line->module = bracket + 1;
		line->module_size = (size_t)(end - bracket - 2);
		end = bracket - 1;
	} else {
		line->module = "";
		line->module_size = 0;
	}
	line->name_size = (size_t)(end - line->name);
	return true;
}

bool tc_kallsyms_next(struct tc_kallsyms_walk *walk, struct tc_kallsyms_line *line)
{
	while (walk->at < walk->end) {
		const char *start = walk->at;
		const char *newline = memchr(start, '\n', (size_t)(walk->end - start));

		walk->at = newline ? newline + 1 : walk->end;
		if (parse_line(start, newline ? newline : walk->end, line))
			return true;
	}
	return false;
}

void tc_kallsyms_add_line(struct tc_buf *table, const struct tc_kallsyms_line *line)
{
	tc_buf_printf(table, "%016" PRIx64 " %c ", line->address, line->type);
	tc_buf_add(table, line->name, line->name_size);
	if (line->module_size) {
		tc_buf_add_text(table, "\t[");
		tc_buf_add(table, line->module, line->module_size);
		tc_buf_add_char(table, ']');
	}
	tc_buf_add_char(table, '\n');
}

uint64_t tc_kallsyms_address(const struct tc_buf *table, const char *name)
{
	struct tc_kallsyms_walk walk = tc_kallsyms_walk(table);
	struct tc_kallsyms_line line;

	while (tc_kallsyms_next(&walk, &line))
		if (!line.module_size && tc_kallsyms_is_named(&line, name))
			return line.address;
	return 0;
}

int tc_modules_add(struct tc_modules *modules, const struct tc_module *module, struct tc_error *err)
{
	struct tc_module *added;

	if (modules->count == TC_MOST_MODULES)
		return 0;
	added = TC_PUSH(modules);
	if (!added)
		return tc_fail_memory(err);
	*added = *module;
	return 0;
}

/* A line is "NAME SIZE USERS USERS'-NAMES STATE ADDRESS". */
int tc_modules_parse(struct tc_modules *modules, const char *text, struct tc_error *err)
{
	TC_AUTO_FREE char *copy = strdup(text);
	char *rest = copy;

	if (!copy)
		return tc_fail_memory(err);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		char size[24], state[16], address[24];
		struct tc_module module;

		if (sscanf(line, "%63s %23s %*s %*s %15s %23s", module.name, size, state,
			   address) != 4)
			continue;
		module.size = strtoull(size, NULL, 10);
		module.address = strtoull(address, NULL, 16);
		module.is_unloading = strcmp(state, "Unloading") == 0;
		if (tc_modules_add(modules, &module, err))
			return -1;
	}
	return 0;
}

const struct tc_module *tc_modules_find(const struct tc_modules *modules, const char *name)
{
	for (size_t i = 0; i < modules->count; i++)
		if (strcmp(modules->items[i].name, name) == 0)
			return &modules->items[i];
	return NULL;
}

void tc_modules_free(struct tc_modules *modules)
{
	free(modules->items);
	*modules = (struct tc_modules){ 0 };
}
