/* The arguments that the function tracers record, under the names and types that BTF gives. */
#pragma once

#include "event/catalog.h"

struct tc_arguments;

/* It costs nothing until its first use. */
struct tc_arguments *tc_arguments_new(struct tc_catalog *catalog, struct tc_error *err);
void tc_arguments_free(struct tc_arguments *arguments);

/*
 * Appends "name=value, ..." for the longs in VALUES. False, with nothing added, if the trace does
 * not describe FUNCTION. Any number of threads may call it.
 */
bool tc_arguments_print(struct tc_arguments *arguments, const struct tc_symbol *function,
			struct tc_bytes values, struct tc_buf *out);
