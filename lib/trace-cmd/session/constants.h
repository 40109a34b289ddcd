/* Finds, in the running kernel, the constants that print formats use: see event/constants.h. */
#pragma once

#include "base/metadata.h"

/*
 * Replaces META's constants with those for the formats of EVENTS, each "SYSTEM/EVENT". One that the
 * kernel does not give away is left out.
 */
int tc_collect_constants(struct tc_metadata *meta, const struct tc_strings *events,
			 struct tc_error *err);
