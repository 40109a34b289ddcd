/*
 * Keeps the recording's own processes out of its trace. The kernel's pid filter does that at a
 * price for every event of every task. Where it is not used, their system calls are removed
 * afterwards, and their scheduling stays in the trace, as do the interrupts that hit them.
 */
#pragma once

#include <sys/types.h>

#include "base/metadata.h"
#include "ring/page.h"

/*
 * Whether recorders may be traced by the events of SYSTEM, which they cause a few times for each
 * wake-up. Those of other systems may come for every page, and then feed on themselves.
 */
bool tc_system_spares_pid_filter(const char *system, size_t length);

int tc_pids_store(struct tc_metadata *meta, uint16_t option, const pid_t *pids, size_t count,
		  struct tc_error *err);

/* Which events to remove. The zero value removes none. It may lie in shared memory. */
struct tc_own_calls {
	uint32_t lowest, highest; /* of the pids */
	uint8_t formats[(UINT16_MAX + 1) / 8];
	uint8_t pids[(1 << 22) / 8]; /* the kernel's PID_MAX_LIMIT; few pages are ever touched */
};

/* Fills the zeroed CALLS from TC_OPTION_RECORDER_PIDS, if META has that. */
int tc_own_calls_load(struct tc_own_calls *calls, struct tc_metadata *meta, struct tc_error *err);

/*
 * Removes them from the SIZE bytes of PAGES, and any page that is left with nothing to say. Gives
 * the number of events removed.
 */
uint64_t tc_own_calls_remove(const struct tc_own_calls *calls, const struct tc_page_layout *layout,
			     uint8_t *pages, size_t *size);
