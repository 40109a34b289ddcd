/* A line has many rows in the line table. This picks those that a pass through it meets once. */
#pragma once

#include "debuginfo/dwarf.h"

/* A row that the compiler marked as the start of a statement. */
struct tc_statement {
	const struct tc_scope *frame;
	uint64_t address;
	const char *file;
	int line, column;
	size_t order; /* among those at one address */
};

struct tc_statements {
	struct tc_statement *items;
	size_t count, capacity;
};

/* STATEMENTS holds all of each frame that it mentions, and is reordered. */
int tc_choose_line_starts(struct tc_statements *statements, int first, int last,
			  struct tc_sites *sites, struct tc_error *err);
