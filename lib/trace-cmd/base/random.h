/* Numbers that name one recording. They need to differ, not to be secret. */
#pragma once

#include <sys/random.h>

#include "base/io.h"

/* Early in a boot the kernel has no randomness yet, and the time must do. */
static inline uint64_t tc_random_id(void)
{
	uint64_t id;

	return getrandom(&id, sizeof(id), GRND_NONBLOCK) < 0 ? tc_monotonic_ns() : id;
}
