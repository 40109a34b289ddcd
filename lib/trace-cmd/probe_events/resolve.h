/* From a probe's specification to the kernel's definitions. This changes nothing. */
#pragma once

#include "probe_events/event.h"
#include "probe_events/target.h"

/* Appends one event; or, for a pattern with no event name, one for each function or marker. */
int tc_probe_resolve(struct tc_probe_targets *targets, const struct tc_probe_spec *spec,
		     struct tc_probe_events *events, struct tc_error *err);
