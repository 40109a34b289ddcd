/* From the name of a function to the entries of its copies. */
#pragma once

#include "probe_events/target.h"

/*
 * Fills ENTRIES, by address, or fails. With ALL_COPIES that is every copy, within the target's
 * limit; without, some may be left out.
 */
int tc_probe_find_function(struct tc_probe_target *target, const struct tc_probe_point *point,
			   bool all_copies, struct tc_sites *entries, struct tc_error *err);

int tc_probe_refuse_too_many(const struct tc_probe_target *target,
			     const struct tc_probe_point *point, struct tc_error *err);

/* The function that SITE belongs to, as DWARF or else the symbols call it. */
const char *tc_probe_function_name(const struct tc_probe_target *target,
				   const struct tc_site *site);
