/*
 * The events whose text we know, and so can turn back into the kernel's own fields. One line of the
 * table in layouts.def gives both the parser of an event and its format.
 */
#pragma once

#include "import/builder.h"
#include "import/text/slice.h"

#define TC_MOST_LAYOUT_FIELDS 12

struct tc_text_layout;

/* The layouts of one event. Kernels differ, so there may be several. */
struct tc_text_layouts {
	struct tc_text_layout **items;
	size_t count, capacity;
};

/* Fills the zeroed LAYOUTS, which stays empty if the event is not known. False without memory. */
bool tc_text_layouts_find(struct tc_text_layouts *layouts, const char *event);
void tc_text_layouts_free(struct tc_text_layouts *layouts);

struct tc_layout_values {
	struct tc_field_value items[TC_MOST_LAYOUT_FIELDS];
	uint64_t arguments[6]; /* of a system call */
};

/* Whether all of BODY has this layout. VALUES then lends from it. STAND_INS may be NULL. */
bool tc_text_layout_match(const struct tc_text_layout *layout, struct tc_slice body,
			  struct tc_stand_ins *stand_ins, struct tc_layout_values *values);

const struct tc_format *tc_text_layout_define(const struct tc_text_layout *layout,
					      const char *event, uint16_t id,
					      struct tc_import *import);
