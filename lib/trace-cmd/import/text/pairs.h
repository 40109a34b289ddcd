/*
 * Any other event keeps its text, and gets a field for each name=value in it. A field is a number
 * only if it is one in every line, so all lines are studied before the first is stored.
 */
#pragma once

#include "import/builder.h"
#include "import/text/slice.h"

#define TC_MOST_PAIRS 64

/* The zero value has seen no line. */
struct tc_text_pairs {
	TC_ARRAY(struct tc_text_column) columns;
	uint64_t lines;
	bool of_system_call; /* they are written "name: value, " */
	unsigned bases;	     /* what its arguments have shown of how the kernel prints them */
};

/* False if memory ran out. */
bool tc_text_pairs_study(struct tc_text_pairs *pairs, struct tc_slice body);
/* BASES is the union of the `bases` of all events in the text. */
const struct tc_format *tc_text_pairs_define(struct tc_text_pairs *pairs, unsigned bases,
					     const char *system, const char *event, uint16_t id,
					     struct tc_import *import);
/* VALUES lends from BODY. */
void tc_text_pairs_read(const struct tc_text_pairs *pairs, struct tc_slice body,
			struct tc_field_value values[static TC_MOST_PAIRS + 1]);
void tc_text_pairs_free(struct tc_text_pairs *pairs);
