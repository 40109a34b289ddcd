/* Tells what an input is from its first bytes. Names and endings count for nothing. */
#pragma once

#include "base/common.h"

/* So much of an input is looked at. */
#define TC_SNIFF_SIZE (64 * TC_KIB)

enum tc_input_kind {
	TC_KIND_OTHER, /* nothing that we read */
	TC_KIND_TRACE_DAT,
	TC_KIND_PERF_DATA,
	TC_KIND_PACKED,
	TC_KIND_TEXT, /* any text: a log may have its first event much further on */
};

enum tc_input_kind tc_input_kind(const void *start, size_t size);
