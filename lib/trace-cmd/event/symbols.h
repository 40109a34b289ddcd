/* Kernel addresses to names, from the text of /proc/kallsyms. Lookups are safe from any thread. */
#pragma once

#include "base/error.h"

struct tc_symbols;

/* The names are lent by the table's text, and are not NUL-terminated. */
struct tc_symbol {
	uint64_t address;
	uint64_t size; /* the distance to the next symbol; 0 for the last */
	const char *name, *module;
	uint32_t name_size, module_size; /* module_size is 0 in the kernel proper */
};

/* TEXT must outlive the table. Lines that make no sense are passed over. */
struct tc_symbols *tc_symbols_new(const char *text, size_t size, struct tc_error *err);
void tc_symbols_free(struct tc_symbols *symbols);

/* The symbol that covers ADDRESS. Of several at one address, the first in the text is given. */
bool tc_symbols_find(const struct tc_symbols *symbols, uint64_t address, struct tc_symbol *symbol);

/* For listings, in address order. */
size_t tc_symbols_count(const struct tc_symbols *symbols);
struct tc_symbol tc_symbols_at(const struct tc_symbols *symbols, size_t index);
