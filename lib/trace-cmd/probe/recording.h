/* Probes that last as long as a journal. One whose name is taken becomes NAME_1, and so on. */
#pragma once

#include "kernel/journal.h"

/* SPEC is a probe, or the path of a probe file. Appends GROUP/NAME to EVENTS for each event made.
 */
int tc_probe_add_for_recording(struct tc_journal *journal, const char *spec,
			       struct tc_strings *events, const struct tc_log *log,
			       struct tc_error *err);
/* The same for the TEXT of a probe file, which messages call NAME. */
int tc_probe_load_for_recording(struct tc_journal *journal, const char *name, const char *text,
				struct tc_strings *events, const struct tc_log *log,
				struct tc_error *err);
