/* Large pages for memory that is about to be filled: faults cost more than the filling itself. */
#pragma once

#include <sys/mman.h>

#include "base/common.h"

#define TC_HUGE_PAGE (2 * TC_MIB)

/* Only advice, and only for the whole large pages within the range. */
static inline void tc_expect_filled(void *memory, size_t size)
{
	const size_t before = -(uintptr_t)memory % TC_HUGE_PAGE;

	if (size >= before + TC_HUGE_PAGE)
		madvise((char *)memory + before, (size - before) / TC_HUGE_PAGE * TC_HUGE_PAGE,
			MADV_HUGEPAGE);
}
