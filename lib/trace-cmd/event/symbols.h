/* Kernel addresses to names, from the text of /proc/kallsyms. Lookups are safe from any thread. */
#pragma once

#include "base/error.h"

/* A larger distance to the next symbol is a hole in the address space, not a symbol's size. */
#define TC_MOST_SYMBOL_SIZE (16 * TC_MIB)
#define TC_ANY_TIME UINT64_MAX

struct tc_symbols;

/* The names are lent by the table's text, and are not NUL-terminated. */
struct tc_symbol {
	uint64_t address;
	uint64_t size; /* the distance to the next symbol; 0 for the last */
	const char *name, *module;
	uint32_t name_size, module_size; /* module_size is 0 in the kernel proper */
	bool is_code;
	bool ends_module; /* the next symbol is not of its module, so `size` is only a limit */
};

/* TEXT must outlive the table. Lines that make no sense are passed over. */
struct tc_symbols *tc_symbols_new(const char *text, size_t size, struct tc_error *err);
void tc_symbols_free(struct tc_symbols *symbols);

/* TEXT is that of /proc/modules. No module's last symbol then reaches past that module's end. */
int tc_symbols_set_modules(struct tc_symbols *symbols, const char *text, struct tc_error *err);
/* Modules that the table lacks may lie between its own, so none reaches past its last page. */
void tc_symbols_set_incomplete(struct tc_symbols *symbols);
/*
 * Adds a module that was loaded no earlier than FROM and gone by TO. TEXT has its symbols, and must
 * outlive the table. If it has none, no address that changed hands has a name during that time.
 */
int tc_symbols_add_stay(struct tc_symbols *symbols, uint64_t from, uint64_t to, const char *text,
			size_t size, struct tc_error *err);
void tc_symbols_forget_stays(struct tc_symbols *symbols);
/* Takes a copy of TC_OPTION_USER_SYMBOLS, which only ever grows. No lookup may run meanwhile. */
int tc_symbols_set_user(struct tc_symbols *symbols, const char *text, size_t size,
			struct tc_error *err);

/*
 * The symbol that covered ADDRESS at an event's TIME; false if none did, or it is not certain
 * which. Of several at one address, the first in the text is given.
 */
bool tc_symbols_find_at(const struct tc_symbols *symbols, uint64_t address, uint64_t time,
			struct tc_symbol *symbol);

/* Whether each address has one name, or none, at all times. SYMBOLS may be NULL. */
bool tc_symbols_are_fixed(const struct tc_symbols *symbols);

/* For sums over a whole trace: an address that several modules held in turn has no name. */
static inline bool tc_symbols_find(const struct tc_symbols *symbols, uint64_t address,
				   struct tc_symbol *symbol)
{
	return tc_symbols_find_at(symbols, address, TC_ANY_TIME, symbol);
}

/* False if no symbol has that name, or several do. It searches the whole table. */
bool tc_symbols_named(const struct tc_symbols *symbols, const char *name, struct tc_symbol *symbol);

/* For listings, in address order. */
size_t tc_symbols_count(const struct tc_symbols *symbols);
struct tc_symbol tc_symbols_at(const struct tc_symbols *symbols, size_t index);
