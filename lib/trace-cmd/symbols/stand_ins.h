/*
 * Addresses for names that have none: a function known only from text, or a frame in a program.
 * Each gets a place in a range that no machine uses, and a line in the trace's table of symbols, so
 * that it is shown and summed like any of the kernel's.
 */
#pragma once

#include "base/buf.h"
#include "base/map.h"

#define TC_FIRST_STAND_IN UINT64_C(0xfade000000000000)
#define TC_MOST_STAND_INS (1U << 22)
/* For one whose name a killed recording had not saved yet. */
#define TC_UNKNOWN_FRAME "(unknown)"

/* The zero value is an empty set. */
struct tc_stand_ins {
	struct tc_buf table; /* in the form of /proc/kallsyms */
	struct tc_map by_hash;
	uint32_t count;
};

struct tc_named_place {
	const char *name, *module; /* they need no NUL */
	size_t name_size, module_size;
	uint64_t offset;
	uint64_t size; /* of the symbol; 0 if it is not known */
};

/* Such an address is no fact about the traced machine, and should not be shown as one. */
static inline bool tc_is_stand_in(uint64_t address)
{
	return address >> 48 == TC_FIRST_STAND_IN >> 48;
}

/* The same for every call with one place. 0 if the set is full, or if memory has run out. */
uint64_t tc_stand_in(struct tc_stand_ins *set, const struct tc_named_place *place);

/* Appends the set's symbols to a trace's TC_PART_KALLSYMS. */
int tc_stand_ins_write(const struct tc_stand_ins *set, struct tc_buf *kallsyms,
		       struct tc_error *err);
void tc_stand_ins_free(struct tc_stand_ins *set);
