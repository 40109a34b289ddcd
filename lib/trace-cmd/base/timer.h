/* A descriptor that becomes readable after a while. */
#pragma once

#include "base/error.h"

/* It is readable at once. -1 on failure. */
int tc_timer_open(struct tc_error *err);
/* Makes it unreadable until so long from now. */
void tc_timer_set(int fd, uint64_t microseconds);
