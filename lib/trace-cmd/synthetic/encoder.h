/* Formats and records in the kernel's form, for events that no kernel wrote. */
#pragma once

#include "event/format.h"

/* The `count` of a last field that takes the rest of the record. */
#define TC_TO_RECORD_END UINT32_MAX

struct tc_field_plan {
	const char *name;
	const char *type; /* as in C; of one element if it is an array */
	uint32_t size;	  /* of that type */
	bool is_signed;
	uint32_t count; /* 0 unless it is an array */
};

#define TC_STRING_FIELD(name)                                                                      \
	{                                                                                          \
		name, "__data_loc char[]", 4                                                       \
	}

struct tc_format_plan {
	const char *name;
	uint16_t id;
	const struct tc_field_plan *fields; /* those after the common ones */
	size_t field_count;
	const char *print_fmt;
};

/* Appends the text of its format file. */
void tc_format_plan_describe(const struct tc_format_plan *plan, struct tc_buf *out);

struct tc_common_fields {
	int32_t pid;
	uint8_t flags, preempt_count;
};

/* A field that holds a number takes `number`. Any other takes `bytes`, which need no NUL. */
struct tc_field_value {
	uint64_t number;
	const void *bytes;
	size_t size;
};

static inline struct tc_field_value tc_string_value(const char *text)
{
	return (struct tc_field_value){ .bytes = text, .size = text ? strlen(text) : 0 };
}

/*
 * Replaces RECORD's contents with one of FORMAT. VALUES has one for each field after the common
 * ones. Strings and arrays are cut so that it stays within MOST bytes, which is below 64 KiB; false
 * if any was.
 */
bool tc_record_encode(const struct tc_format *format, struct tc_common_fields common,
		      const struct tc_field_value *values, size_t most, struct tc_buf *record);
