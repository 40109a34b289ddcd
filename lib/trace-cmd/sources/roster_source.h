/* Keeps the roster of proc/roster.h, for targets that processes join and leave. */
#pragma once

#include "session/source.h"
#include "targets/targets.h"

/*
 * It must come before the sources that use the roster or follow the TARGETS, which are lent.
 * WITH_NOTES: each task that joins or leaves gets one.
 */
struct tc_source *tc_roster_source_new(struct tc_targets *targets, bool with_notes,
				       struct tc_error *err);
