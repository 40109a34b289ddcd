/* The values of a kernel's enumerators, from its BTF. */
#pragma once

#include "base/buf.h"
#include "base/map.h"

/* The zero value is an empty table. */
struct enums {
	struct tc_map by_hash;
};

/* Looks up the names in TEXT, which is C and must outlive the table. BTF may be NULL. */
void tc_fmt_load_enums(struct enums *enums, const struct tc_buf *btf, const char *text);
void tc_fmt_free_enums(struct enums *enums);
/* False for a name that is absent, or has different values in different enums. */
bool tc_fmt_find_enum(const struct enums *enums, const char *name, int64_t *value);
