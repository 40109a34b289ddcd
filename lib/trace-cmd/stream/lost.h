/* How many events a trace lost in all. */
#pragma once

#include "stream/stream.h"

/*
 * After the walk: the recorder's count or, without one, the sum of the marks that the walk met.
 * MORE is set if further events were lost that nobody counted.
 */
int tc_trace_lost(const struct tc_trace *trace, uint64_t *lost, bool *more, struct tc_error *err);
