/* The symbols of a program, a library or a kernel. The zero value is an empty table. */
#pragma once

#include "base/array.h"
#include "base/buf.h"

struct tc_symtab_entry {
	uint64_t address;
	uint64_t size;	    /* 0: unknown, so it reaches to the next symbol */
	const char *name;   /* as in the file: it may be mangled, or end in @VERSION */
	const char *module; /* from kallsyms; else NULL */
	bool function;
	bool global, weak;
	bool indirect;	     /* a resolver that picks the real function at load time */
	uint8_t local_entry; /* ppc64le: the bytes that a call from the same object skips */
};

struct tc_symtab {
	TC_ARRAY(struct tc_symtab_entry) entries;
	struct tc_strings texts; /* names that no mapped file holds */
	uint8_t address_size;	 /* from kallsyms: the kernel's, which may not be ours; else 0 */
	bool sorted;
	uint32_t searches; /* by tc_symtab_at_as_sorted, before it sorted */
};

void tc_symtab_free(struct tc_symtab *table);

/* Adds the symbols of a file laid out as /proc/kallsyms. */
int tc_symtab_read_kallsyms(struct tc_symtab *table, const char *path, struct tc_error *err);

/* Makes tc_symtab_at a binary search, which pays after some hundred lookups. Entries move. */
void tc_symtab_sort(struct tc_symtab *table);

/* These lend an entry, or give NULL. Of aliases, tc_symtab_at picks the one users know best. */
const struct tc_symtab_entry *tc_symtab_at(const struct tc_symtab *table, uint64_t address);
const struct tc_symtab_entry *tc_symtab_named(const struct tc_symtab *table, const char *name);
/* The same as after tc_symtab_sort, which it calls only once that pays. */
const struct tc_symtab_entry *tc_symtab_at_as_sorted(struct tc_symtab *table, uint64_t address);
/* Whether a symbol of the same module at another address has SYMBOL's name. */
bool tc_symtab_is_ambiguous(const struct tc_symtab *table, const struct tc_symtab_entry *symbol);
