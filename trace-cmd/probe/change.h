/* The forms of `probe` that add and remove events. Each is done whole or not at all. */
#pragma once

#include "base/array.h"
#include "probe_events/target.h"

struct probing_change {
	struct tc_strings removals; /* filters */
	struct tc_strings probes;
	bool force;
	bool dry_run;
	bool quiet;
};

/* Removes, then adds. */
int probing_change_events(struct tc_probe_targets *targets, const struct probing_change *change,
			  struct tc_error *err);
int probing_load_file(struct tc_probe_targets *targets, const struct probing_change *change,
		      const char *path, struct tc_error *err);
int probing_unload_file(struct tc_probe_targets *targets, const struct probing_change *change,
			const char *path, struct tc_error *err);
