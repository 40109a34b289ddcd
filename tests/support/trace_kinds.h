/* The kinds of event of a built trace: their formats, and records made from "field=value". */
#pragma once

#include "base/metadata.h"

struct kind_field {
	char name[64];
	uint32_t offset;
	uint32_t item_size;
	uint32_t size; /* 0 for an array that takes the rest of the record */
	bool is_text, is_array, is_dynamic;
};

struct trace_kind {
	char name[64];
	uint16_t id;
	uint32_t size;
	TC_ARRAY(struct kind_field) fields;
};

_Noreturn void trace_abort(const char *format, ...) TC_PRINTF(1, 2);

/* Fills the empty KIND, and adds its format to META. */
void kind_define(struct trace_kind *kind, struct tc_metadata *meta, const char *system,
		 const char *name, const char *fields, const char *print);

/* Replaces RECORD's contents. */
void kind_encode(const struct trace_kind *kind, bool big_endian, int pid, const char *const *values,
		 struct tc_buf *record);
