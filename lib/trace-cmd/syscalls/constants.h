/* Flags and other constants in arguments, by name. */
#pragma once

#include "base/buf.h"

/* It applies to a number that, under `mask`, is `value`. */
struct tc_constant {
	const char *name;
	uint32_t value, mask;
};

struct tc_constants {
	const struct tc_constant *items;
	size_t count;
	bool are_flags;
	uint32_t close_on_exec; /* the flag that asks for it, or 0 */
};

#define CHOICE(set, ...) extern const struct tc_constants tc_##set##_constants;
#define FLAGS CHOICE
#include "syscalls/constants.def"
#undef CHOICE
#undef FLAGS

/* The name of a choice, or NULL. */
const char *tc_constant_name(const struct tc_constants *set, uint32_t value);
/* Appends VALUE by name, and what has no name as a number. False, adding nothing, for no flags. */
bool tc_add_constant(struct tc_buf *out, const struct tc_constants *set, uint32_t value);

/* Appends "ENOENT" and, if EXPLAINED, " (No such file or directory)". */
void tc_add_errno(struct tc_buf *out, int code, bool explained);
