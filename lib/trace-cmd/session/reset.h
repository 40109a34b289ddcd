/* Putting buffers back to the kernel's defaults, for good: nothing here is journalled. */
#pragma once

#include "kernel/buffers.h"

/* Tracing off; no tracer, enabled event or event filter; the buffer empty. */
int tc_reset_tracing(const struct tc_tracefs *fs, const char *instance, struct tc_error *err);

enum tc_dynamic_kind {
	TC_DYNAMIC_KPROBE = 1 << 0,
	TC_DYNAMIC_KRETPROBE = 1 << 1,
	TC_DYNAMIC_UPROBE = 1 << 2,
	TC_DYNAMIC_URETPROBE = 1 << 3,
	TC_DYNAMIC_EPROBE = 1 << 4,
	TC_DYNAMIC_SYNTHETIC = 1 << 5,
	TC_DYNAMIC_ALL = (1 << 6) - 1,
};

/* A new size for buffers, or their removal. */
struct tc_buffer_change {
	const char *instance; /* lent; NULL: every instance */
	uint64_t size_kb;     /* for each CPU; 0: remove it */
};

struct tc_reset_plan {
	struct tc_buffer_choice choice;
	TC_ARRAY(struct tc_buffer_change) changes;
	unsigned spared; /* kinds of dynamic event */
};

void tc_reset_plan_free(struct tc_reset_plan *plan);

/*
 * As tc_reset_tracing, and no trigger, function list or pid list; the local clock and every CPU;
 * then tracing on. With the top buffer go the dynamic events that are not in use. Nothing is
 * changed if a recording is using one of the buffers.
 */
int tc_reset(const struct tc_tracefs *fs, const struct tc_reset_plan *plan,
	     const struct tc_log *log, struct tc_error *err);
