#include "debuginfo/symtab.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/io.h"
#include "base/kallsyms.h"

#define MAX_KALLSYMS_SIZE (512 * TC_MIB)
/* So many passes over a table cost about half as much as sorting it. */
#define SEARCHES_PER_SORT 48

void tc_symtab_free(struct tc_symtab *table)
{
	free(table->entries.items);
	tc_strings_free(&table->texts);
	*table = (struct tc_symtab){ 0 };
}

/* Ends PART of TEXT in place. */
static const char *terminated(char *text, const char *part, size_t size)
{
	text[(size_t)(part - text) + size] = '\0';
	return part;
}

static int add_kallsyms_line(struct tc_symtab *table, char *text,
			     const struct tc_kallsyms_line *line, struct tc_error *err)
{
	struct tc_symtab_entry *symbol = TC_PUSH(&table->entries);

	if (!symbol)
		return tc_fail_memory(err);
	*symbol = (struct tc_symtab_entry){
		.address = line->address,
		.name = terminated(text, line->name, line->name_size),
		.module = line->module_size ? terminated(text, line->module, line->module_size)
					    : NULL,
		.function = tc_kallsyms_is_code(line->type),
		.global = isupper((unsigned char)line->type),
	};
	return 0;
}

int tc_symtab_read_kallsyms(struct tc_symtab *table, const char *path, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_kallsyms_walk walk;
	struct tc_kallsyms_line line;
	size_t size;
	char **kept;

	if (tc_read_file(AT_FDCWD, path, MAX_KALLSYMS_SIZE, &text, err))
		return -1;
	size = text.size;
	kept = TC_PUSH(&table->texts);
	if (!kept || !(*kept = tc_buf_take(&text)))
		return tc_fail_memory(err);
	table->address_size = (uint8_t)(strspn(*kept, "0123456789abcdef") / 2);
	table->sorted = false;
	for (walk = (struct tc_kallsyms_walk){ *kept, *kept + size };
	     tc_kallsyms_next(&walk, &line);)
		if (add_kallsyms_line(table, *kept, &line, err))
			return -1;
	return 0;
}

/* NAME@VERSION, where today's is NAME or NAME@@VERSION. */
static bool is_old_version(const struct tc_symtab_entry *symbol)
{
	const char *version = strchr(symbol->name, '@');

	return version && version[1] != '@';
}

/* By address; the best of several aliases comes last. */
static int compare_symbols(const void *left, const void *right)
{
	const struct tc_symtab_entry *a = left, *b = right;
	size_t a_marks, b_marks;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	if (!a->size != !b->size)
		return a->size ? 1 : -1;
	if (a->function != b->function)
		return a->function - b->function;
	a_marks = strspn(a->name, "_");
	b_marks = strspn(b->name, "_");
	if (a_marks != b_marks)
		return a_marks < b_marks ? 1 : -1;
	if (a->global != b->global)
		return a->global - b->global;
	if (is_old_version(a) != is_old_version(b))
		return is_old_version(b) - is_old_version(a);
	if (a->weak != b->weak)
		return b->weak - a->weak;
	return strcmp(b->name, a->name);
}

void tc_symtab_sort(struct tc_symtab *table)
{
	if (table->entries.count && !table->sorted)
		qsort(table->entries.items, table->entries.count, sizeof(*table->entries.items),
		      compare_symbols);
	table->sorted = true;
}

static const struct tc_symtab_entry *search_sorted(const struct tc_symtab *table, uint64_t address)
{
	size_t low = 0, high = table->entries.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (table->entries.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &table->entries.items[low - 1] : NULL;
}

/* A symbol known to span the address beats a nearer label. */
static const struct tc_symtab_entry *search_all(const struct tc_symtab *table, uint64_t address)
{
	const struct tc_symtab_entry *nearest = NULL, *spanning = NULL;

	for (size_t i = 0; i < table->entries.count; i++) {
		const struct tc_symtab_entry *symbol = &table->entries.items[i], **best;

		if (symbol->address > address)
			continue;
		best = address - symbol->address < symbol->size ? &spanning : &nearest;
		if (!*best || compare_symbols(symbol, *best) > 0)
			*best = symbol;
	}
	return spanning ? spanning : nearest;
}

/* Gives what search_sorted would. */
static const struct tc_symtab_entry *search_nearest(const struct tc_symtab *table, uint64_t address)
{
	const struct tc_symtab_entry *nearest = NULL;

	for (size_t i = 0; i < table->entries.count; i++) {
		const struct tc_symtab_entry *symbol = &table->entries.items[i];

		if (symbol->address <= address &&
		    (!nearest ||
		     (symbol->address >= nearest->address && compare_symbols(symbol, nearest) > 0)))
			nearest = symbol;
	}
	return nearest;
}

static const struct tc_symtab_entry *if_it_reaches(const struct tc_symtab_entry *symbol,
						   uint64_t address)
{
	return symbol && (!symbol->size || address - symbol->address < symbol->size) ? symbol
										     : NULL;
}

const struct tc_symtab_entry *tc_symtab_at(const struct tc_symtab *table, uint64_t address)
{
	return if_it_reaches(table->sorted ? search_sorted(table, address)
					   : search_all(table, address),
			     address);
}

const struct tc_symtab_entry *tc_symtab_at_as_sorted(struct tc_symtab *table, uint64_t address)
{
	if (!table->sorted && table->searches++ < SEARCHES_PER_SORT)
		return if_it_reaches(search_nearest(table, address), address);
	tc_symtab_sort(table);
	return tc_symtab_at(table, address);
}

const struct tc_symtab_entry *tc_symtab_named(const struct tc_symtab *table, const char *name)
{
	const struct tc_symtab_entry *found = NULL;

	for (size_t i = 0; i < table->entries.count && !(found && found->global); i++) {
		const struct tc_symtab_entry *symbol = &table->entries.items[i];

		if ((!found || symbol->global) && strcmp(symbol->name, name) == 0)
			found = symbol;
	}
	return found;
}

bool tc_symtab_is_ambiguous(const struct tc_symtab *table, const struct tc_symtab_entry *symbol)
{
	for (size_t i = 0; i < table->entries.count; i++) {
		const struct tc_symtab_entry *other = &table->entries.items[i];

		if (other->name[0] == symbol->name[0] && other->address != symbol->address &&
		    strcmp(other->name, symbol->name) == 0 &&
		    (!symbol->module || (other->module && !strcmp(other->module, symbol->module))))
			return true;
	}
	return false;
}
