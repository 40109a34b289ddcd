/* The traced kernel's error codes: those of errno, and its own, which tracing sees. */
#pragma once

#include "base/common.h"

/* A result from the negative of this up to -1 is an error. */
#define TC_MAX_ERRNO 4095

static inline int tc_error_of_result(int64_t result)
{
	return result < 0 && result >= -TC_MAX_ERRNO ? (int)-result : 0;
}

/* Such as "ENOENT". Each is NULL if there is none. */
const char *tc_code_name(int code);
const char *tc_code_meaning(int code);
