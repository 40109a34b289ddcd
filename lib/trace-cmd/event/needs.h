/* What a reader needs, beside an event's format, to print it. A recorder can leave out the rest. */
#pragma once

#include "base/common.h"

enum tc_need {
	TC_NEEDS_SYMBOLS = 1 << 0,
	TC_NEEDS_BTF = 1 << 1,
};

/* FORMAT_TEXT is a whole format file. The answer errs on the side of more. */
unsigned int tc_format_needs(const char *format_text);

/* False for the names in formats that are known to be something else. */
bool tc_may_be_enumerator(const char *name, size_t size);
