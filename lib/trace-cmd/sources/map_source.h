/* The source of --proc-map: the last memory map of each traced process, as a PROCMAPS option. */
#pragma once

#include "session/source.h"

/* It follows the plan's command, and the tasks of -P in the instances that have --proc-map. */
struct tc_source *tc_map_source_new(struct tc_error *err);
