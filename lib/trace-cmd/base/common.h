/* Small things that every file needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/* Scripts compare the first number with upstream's, so it names the release we stand in for. */
#define TC_UPSTREAM_VERSION "3.4.0"
#define TC_VERSION "1.1.0"
#define TC_BUILD_ID "independent-" TC_VERSION

#define TC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TC_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TC_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TC_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define TC_UNUSED __attribute__((unused))

#define TC_KIB UINT64_C(1024)
#define TC_MIB (1024 * TC_KIB)
#define TC_GIB (1024 * TC_MIB)
#define TC_NS_PER_US UINT64_C(1000)
#define TC_NS_PER_MS UINT64_C(1000000)
#define TC_NS_PER_SECOND UINT64_C(1000000000)

/* Scope-based cleanup. TC_TAKE hands a pointer on, so that the scope no longer frees it. */
#define TC_AUTO(release) __attribute__((cleanup(release)))
#define TC_AUTO_FREE TC_AUTO(tc_free_pointer)
#define TC_AUTO_CLOSE TC_AUTO(tc_close)
#define TC_TAKE(pointer)                                                                           \
	({                                                                                         \
		__typeof__(pointer) taken_ = (pointer);                                            \
		(pointer) = NULL;                                                                  \
		taken_;                                                                            \
	})

static inline void tc_free_pointer(void *pointer_address)
{
	free(*(void **)pointer_address);
}

/* Closes *fd if it is open, and marks it closed. */
static inline void tc_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline int tc_take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
