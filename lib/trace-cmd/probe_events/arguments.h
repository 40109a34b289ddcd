/* The arguments of one event, which must have the same names and types at each of its sites. */
#pragma once

#include "probe_events/target.h"

/* The kernel's limit. */
#define TC_PROBE_MAX_ARGUMENTS 128

/* Whether any has to be looked up in debug information. */
bool tc_probe_names_variables(const struct tc_probe_spec *spec);

/* Appends " NAME=SOURCE:TYPE" for each argument to each of LINES, of which there is one a site. */
int tc_probe_add_arguments(struct tc_probe_target *target, const struct tc_probe_spec *spec,
			   const struct tc_sites *sites, struct tc_buf *lines,
			   struct tc_error *err);
