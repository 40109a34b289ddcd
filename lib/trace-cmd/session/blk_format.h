/* The blk tracer's records have no format in tracefs, so a recording gets one from here. */
#pragma once

#include "base/metadata.h"

/* META has the formats of the ftrace system. It does nothing if that one is among them. */
int tc_add_blk_format(struct tc_metadata *meta, struct tc_error *err);
