/* A variable, and where its value is at one place in the code. */
#pragma once

#include "debuginfo/type.h"

#define TC_MAX_LOADS 12

enum tc_location_base {
	TC_LOCATION_GONE,     /* optimised out */
	TC_LOCATION_COMPUTED, /* only a debugger could work it out */
	TC_LOCATION_ZERO,
	TC_LOCATION_REGISTER, /* by DWARF's numbers */
	TC_LOCATION_ARGUMENT, /* by the calling convention's slots, from 1 */
	TC_LOCATION_RESULT,   /* what the function returns */
	TC_LOCATION_IMAGE,    /* the distance from link-time addresses to running ones */
};

/*
 * Start with the base. For each of `offsets`, add it and load the word at that address. Then add
 * `addend`. The result is the value itself or, if `in_memory`, its address.
 */
struct tc_location {
	enum tc_location_base base;
	unsigned number;
	size_t loads;
	uint64_t offsets[TC_MAX_LOADS];
	uint64_t addend;
	bool in_memory;
};

static inline bool tc_location_is_known(const struct tc_location *location)
{
	return location->base > TC_LOCATION_COMPUTED;
}

static inline void tc_location_load(struct tc_location *location)
{
	if (location->loads == TC_MAX_LOADS)
		location->base = TC_LOCATION_COMPUTED;
	else
		location->offsets[location->loads++] = location->addend;
	location->addend = 0;
}

struct tc_variable {
	const char *name;
	struct tc_type type;
	bool parameter;
	bool global;
	void *die;		     /* DWARF's description, or NULL */
	struct tc_location location; /* if there is none */
};

struct tc_variables {
	struct tc_variable *items;
	size_t count, capacity;
};

static inline void tc_variables_free(struct tc_variables *variables)
{
	free(variables->items);
}

#define TC_AUTO_VARIABLES TC_AUTO(tc_variables_free)
