/*
 * TC_OPTION_CONSTANTS: values that print formats use, and that neither they nor the kernel's own
 * BTF hold. It is a string of lines "SCOPE NAME VALUE", with a signed decimal value. The scope is
 * the system of the events that see the name, or TC_WHOLE_KERNEL.
 */
#pragma once

#include "base/metadata.h"

#define TC_WHOLE_KERNEL "*"
/* With a structure's tag after it, this names the structure's size. */
#define TC_SIZE_OF "sizeof:"

/* Appends a line, unless CONSTANTS has it already. */
void tc_constants_add(struct tc_buf *constants, const char *scope, const char *name, int64_t value);

/* False for a name that is absent, or has several values. */
bool tc_constants_find(const struct tc_metadata *meta, const char *scope, const char *name,
		       int64_t *value);
