/* Follows a C expression, such as a->b.c[2], to a type and a location. */
#pragma once

#include "probe_events/fetch.h"

#define TC_RESULT_NAME "$retval"

struct tc_value {
	struct tc_type type;
	struct tc_location location;
	size_t own_loads;    /* those that reach the variable, before any pointer is followed */
	bool followed;	     /* whether one was */
	uint64_t bit_offset; /* from `location`: of a bit field, or of a part of a register */
	unsigned bit_size;
	const char *last_name; /* of the variable, or of its last member */
	bool is_member;
};

int tc_value_evaluate(struct tc_probe_scope *scope, const char *expression, struct tc_value *value,
		      struct tc_error *err);
/* Makes VALUE, a pointer or an array, what it points to. */
void tc_value_follow(struct tc_value *value);
