/* From a probe point to the places in the code that it means. */
#pragma once

#include "probe_events/target.h"

/* Fills SITES, by address, or fails with a hint at what could be probed instead. */
int tc_probe_find_sites(struct tc_probe_target *target, const struct tc_probe_point *point,
			struct tc_sites *sites, struct tc_error *err);

/*
 * Appends the sites of every line of the function that ENTRY starts, in its copies among ENTRIES.
 */
int tc_probe_function_lines(const struct tc_sites *entries, const struct tc_site *entry, int first,
			    int last, struct tc_sites *sites, struct tc_error *err);
/* Whether no earlier one of ENTRIES is a copy of the same function as that at INDEX. */
bool tc_probe_is_first_copy(const struct tc_sites *entries, size_t index);

/* Fails if SITES lie in several files whose paths end in FILE. */
int tc_probe_check_one_file(const struct tc_sites *sites, const char *file, struct tc_error *err);

/*
 * Appends up to a handful of the lines of SITES that are nearest to LINE, as "3, 5, 8" less BASE.
 */
void tc_probe_add_nearest_lines(const struct tc_sites *sites, int line, int base,
				struct tc_buf *out);
