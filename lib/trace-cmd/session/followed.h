/* The tasks of -P. They are not our children, and may be threads, so /proc is asked about them. */
#pragma once

#include "kernel/tracefs.h"
#include "session/plan.h"

bool tc_followed_any(const struct tc_plan *plan);
/* True while one of them runs or, with -c, one of their descendants. */
bool tc_followed_alive(const struct tc_tracefs *fs, const struct tc_plan *plan);
