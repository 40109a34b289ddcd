/* Which calls, other events and CPUs the user wants to see. The zero value is every call. */
#pragma once

#include "event/syscall_names.h"

struct tc_call_selection {
	bool names_calls;
	bool calls[TC_CALL_COUNT]; /* TC_CALL_UNKNOWN stands for every call without a name */
	struct tc_strings events;  /* "SYSTEM:EVENT", with globs */
	/* From /max-stack=N/, or 0: by call, and for each of `events`. */
	uint16_t call_depths[TC_CALL_COUNT];
	TC_ARRAY(uint16_t) event_depths;
	bool names_cpus;
	bool cpus[TC_MAX_CPUS];
};

void tc_call_selection_free(struct tc_call_selection *selection);

/* Takes one list, as given to -e. */
int tc_call_selection_add(struct tc_call_selection *selection, const char *list,
			  struct tc_error *err);
/* Takes a list such as "0,2-3". */
int tc_call_selection_add_cpus(struct tc_call_selection *selection, const char *list,
			       struct tc_error *err);

static inline bool tc_call_is_selected(const struct tc_call_selection *selection,
				       enum tc_call_id id)
{
	return !selection->names_calls || selection->calls[id];
}

static inline bool tc_cpu_is_selected(const struct tc_call_selection *selection, uint32_t cpu)
{
	return !selection->names_cpus || (cpu < TC_MAX_CPUS && selection->cpus[cpu]);
}

bool tc_event_pattern_matches(const char *pattern, const char *system, const char *name);

/*
 * Appends a kernel filter that passes the selected calls, and those that descriptors are followed
 * by, in both ABIs of the kernel. Appends nothing if every call is needed.
 */
void tc_call_selection_filter(const struct tc_call_selection *selection, enum tc_abi native,
			      struct tc_buf *out);
