/* Putting buffers back to the kernel's defaults, for good: nothing here is journalled. */
#pragma once

#include "kernel/tracefs.h"

/* Tracing off; no tracer, enabled event or event filter; the buffer empty. */
int tc_reset_tracing(const struct tc_tracefs *fs, const char *instance, struct tc_error *err);

/* That, and no trigger, function list or pid list; the local clock and every CPU; then tracing on.
 */
int tc_reset_instance(const struct tc_tracefs *fs, const char *instance, struct tc_error *err);

enum tc_dynamic_kind {
	TC_DYNAMIC_KPROBE = 1 << 0,
	TC_DYNAMIC_KRETPROBE = 1 << 1,
	TC_DYNAMIC_UPROBE = 1 << 2,
	TC_DYNAMIC_URETPROBE = 1 << 3,
	TC_DYNAMIC_EPROBE = 1 << 4,
	TC_DYNAMIC_SYNTHETIC = 1 << 5,
	TC_DYNAMIC_ALL = (1 << 6) - 1,
};

/*
 * Removes the dynamic events whose kind is not in SPARED. One that is in use stays, with a warning.
 */
int tc_reset_dynamic_events(const struct tc_tracefs *fs, unsigned spared, const struct tc_log *log,
			    struct tc_error *err);
