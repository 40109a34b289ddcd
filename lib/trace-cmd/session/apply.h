/*
 * Puts a plan into the kernel, and takes it out again. In order:
 *
 *	tc_setup_prepare	checks the plan; buffers are then empty, off, sized and timed
 *	tc_setup_enable		events and tracers
 *	tc_setup_hide		once the recorders are forked
 *	tc_setup_follow		once the command is forked, and waits to exec
 *	tc_setup_tracing	on, and later off
 *	tc_setup_finish		once the recorders are gone; tc_setup_abandon after a failure
 */
#pragma once

#include "kernel/journal.h"
#include "session/plan.h"

struct tc_setup;

/* A buffer that takes part. */
struct tc_setup_buffer {
	const struct tc_instance_plan *plan;
	const char *name;
	char *clock;
	char *tracer; /* the one in use once enabled; "nop" if none */
	uint32_t page_size;
	/* "SYSTEM/EVENT", sorted: those that are enabled, or that a trigger may enable. */
	struct tc_strings events;
};

/*
 * All three arguments must outlive the setup. On failure, NULL, and the kernel is as it was: all
 * that the kernel can refuse is tried before any buffer is emptied.
 */
struct tc_setup *tc_setup_prepare(const struct tc_tracefs *fs, const struct tc_plan *plan,
				  const struct tc_log *log, struct tc_error *err);
/* The same in two steps. Between them the journal is open, and the plan may gain events. */
struct tc_setup *tc_setup_open(const struct tc_tracefs *fs, const struct tc_plan *plan,
			       const struct tc_log *log, struct tc_error *err);
int tc_setup_arrange(struct tc_setup *setup, struct tc_error *err);
int tc_setup_enable(struct tc_setup *setup, struct tc_error *err);

size_t tc_setup_buffer_count(const struct tc_setup *setup);
/* The top buffer, if it takes part, comes first. */
const struct tc_setup_buffer *tc_setup_buffer(const struct tc_setup *setup, size_t index);
/* Lends the names of the events that one of a buffer's -e matched. */
const struct tc_strings *tc_setup_matches(const struct tc_setup *setup, size_t buffer,
					  size_t event);
/* Lends the journal, for changes of the caller's own. */
struct tc_journal *tc_setup_journal(const struct tc_setup *setup);

/* False if tracing the recorders adds only a few events for each of their wake-ups. */
bool tc_setup_needs_pid_filter(const struct tc_setup *setup);
/* Keeps these tasks out of the trace, unless the plan says --no-filter. */
int tc_setup_hide(struct tc_setup *setup, const pid_t *pids, size_t count, struct tc_error *err);
/* Narrows the trace to the command, if the plan says -F. The pids of -P need no call. */
int tc_setup_follow(struct tc_setup *setup, pid_t command, struct tc_error *err);
/* Turns every buffer on or off. */
int tc_setup_tracing(struct tc_setup *setup, bool on, struct tc_error *err);

/* Each frees the setup, which may be NULL. This undoes the changes, unless the plan keeps them. */
int tc_setup_finish(struct tc_setup *setup, struct tc_error *err);
/* This undoes them whatever the plan says, and logs what it cannot undo. */
void tc_setup_abandon(struct tc_setup *setup);
