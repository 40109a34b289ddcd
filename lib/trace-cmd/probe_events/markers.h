/* Statically defined tracing (SDT) markers. */
#pragma once

#include "probe_events/target.h"

/* Fails, naming those that there are, unless the point means at least one marker. */
int tc_probe_check_markers(const struct tc_probe_target *target, const struct tc_probe_point *point,
			   struct tc_error *err);
bool tc_probe_means_marker(const struct tc_probe_point *point, const struct tc_elf_marker *marker);

/* Appends what follows the marker's place in a definition: its semaphore and its arguments. */
void tc_probe_add_marker_arguments(const struct tc_probe_target *target,
				   const struct tc_elf_marker *marker, struct tc_buf *out);
