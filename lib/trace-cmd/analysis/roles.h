/* What a kind of event means to an analysis, looked up in that analysis's own table. */
#pragma once

#include "event/format.h"

struct tc_role_rule {
	const char *events; /* a name, or a shell pattern */
	int role;	    /* not 0 */
	const char *first, *second;
};

/* The role is 0 for an event that has none. */
struct tc_kind {
	int role;
	const struct tc_field *first, *second;
};

/* By the first rule that names the event, and whose two fields it has. */
struct tc_kind tc_kind_of(const struct tc_format *format, const struct tc_role_rule *rules,
			  size_t count);
