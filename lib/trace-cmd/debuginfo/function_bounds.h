/* Where functions begin and end in code without symbols, by the index of its .eh_frame. */
#pragma once

#include "debuginfo/elf.h"

/* False if the index has no function at the file's ADDRESS, or is not in the usual encoding. */
bool tc_function_bounds(const struct tc_elf *elf, uint64_t address, uint64_t *start,
			uint64_t *size);
