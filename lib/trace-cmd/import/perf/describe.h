/* From what a perf.data says about itself to a trace's metadata. */
#pragma once

#include "import/builder.h"
#include "import/perf/file.h"

/*
 * Sets IMPORT's byte order, word size, clock, options and the tracepoints' formats, and marks the
 * events that have one. Damaged formats are noted in FILE.
 */
int tc_perf_describe(struct tc_perf_file *file, struct tc_import *import, struct tc_error *err);

/* Whether any tracepoint prints the name of a function. */
bool tc_perf_formats_need_symbols(const struct tc_import *import);
