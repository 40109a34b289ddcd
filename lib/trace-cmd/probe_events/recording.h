/* Probes that last as long as a journal. One whose name is taken becomes NAME_1, and so on. */
#pragma once

#include "kernel/journal.h"

/* SPEC is a probe, or the path of a probe file. EVENTS gets GROUP/NAME for each event made. */
int tc_probe_add_for_recording(struct tc_journal *journal, const char *spec,
			       struct tc_strings *events, const struct tc_log *log,
			       struct tc_error *err);
