/* Tells the events that synthetic/notes.h writes from the kernel's. */
#pragma once

#include "base/metadata.h"

#define TC_NOTES_SYSTEM "trace_cmd"
#define TC_NOTES_BUFFER "notes"
/* Faults and mappings are noted some time after they happen, so they have a buffer apart. */
#define TC_FAULTS_BUFFER "faults"
#define TC_SAMPLES_BUFFER "samples"
#define TC_MEMBERS_BUFFER "members"

/* A user's instance may have one of those names too, but not in a trace that has our formats. */
static inline bool tc_buffer_is_synthetic(const struct tc_metadata *meta, const char *name)
{
	return (strcmp(name, TC_NOTES_BUFFER) == 0 || strcmp(name, TC_FAULTS_BUFFER) == 0 ||
		strcmp(name, TC_SAMPLES_BUFFER) == 0 || strcmp(name, TC_MEMBERS_BUFFER) == 0) &&
	       tc_metadata_has_system(meta, TC_NOTES_SYSTEM);
}
