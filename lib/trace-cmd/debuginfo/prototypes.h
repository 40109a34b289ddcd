/* Functions with their parameters, from the running kernel's BTF. */
#pragma once

#include "base/array.h"
#include "base/buf.h"

/*
 * Appends a line for each of FUNCTIONS, which are "NAME" or "NAME [MODULE]". One that BTF does not
 * describe gets its bare name.
 */
int tc_add_prototypes(const struct tc_strings *functions, struct tc_buf *out, struct tc_error *err);
