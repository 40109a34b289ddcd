/* From the rows of a line table to the sites that a pass through a line meets once. */
#pragma once

#include "debuginfo/dwarf.h"

struct tc_statement {
	const struct tc_scope *frame;
	uint64_t address;
	const char *file;
	int line, column;
	bool minor;   /* not marked as the start of a statement */
	size_t order; /* among those at one address */
};

struct tc_statements {
	struct tc_statement *items;
	size_t count, capacity;
	/* As optimising gcc writes them: one row for each statement, in the order of the source. */
	bool exact;
};

/* STATEMENTS holds all of each frame that it mentions, and is reordered. */
int tc_choose_line_starts(struct tc_statements *statements, int first, int last,
			  struct tc_sites *sites, struct tc_error *err);
