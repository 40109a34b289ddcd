/* The source that gives the kernel the tasks of --cgroup, and the whole families of -P with -c. */
#pragma once

#include "session/source.h"

bool tc_target_source_is_needed(const struct tc_plan *plan);
struct tc_source *tc_target_source_new(struct tc_error *err);
