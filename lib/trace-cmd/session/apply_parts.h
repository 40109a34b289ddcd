/* What the apply*.c files share. */
#pragma once

#include "session/apply.h"

/* The events that one -e matched. */
struct tc_matched_events {
	const struct tc_event_plan *plan;
	struct tc_strings events;
};

/* One buffer while it is being set up. */
struct tc_target {
	struct tc_setup_buffer buffer;
	const struct tc_plan *plan;
	const struct tc_tracefs *fs;
	struct tc_journal *journal;
	const struct tc_log *log;
	bool created;
	const char *tracer; /* the one to turn on, or NULL */
	TC_ARRAY(struct tc_matched_events) selections;
	struct tc_strings wanted, excluded; /* sorted */
};

/* Whether what others have set up is cleared away first. */
static inline bool tc_target_starts_clean(const struct tc_target *target)
{
	return target->plan->kind != TC_PLAN_SET && !target->plan->keep_existing;
}

/* A recording changes only what bears on it. What is left in place must also be complete. */
static inline bool tc_target_needs_tracer_settings(const struct tc_target *target)
{
	return target->tracer || target->plan->kind != TC_PLAN_RECORD;
}

/* False under -d. */
static inline bool tc_target_traces_functions(const struct tc_target *target)
{
	return tc_target_needs_tracer_settings(target) &&
	       !tc_strings_contain(&target->buffer.plan->options, "nofunction-trace");
}

static inline int tc_target_set(const struct tc_target *target, const char *file, const char *text,
				struct tc_error *err)
{
	return tc_journal_set(target->journal, target->buffer.name, file, text, err);
}

/* apply_events.c */
int tc_target_select_events(struct tc_target *target, struct tc_error *err);
/* Disables what is not wanted, and writes filters and triggers. */
int tc_target_arm_events(struct tc_target *target, struct tc_error *err);
int tc_target_enable_events(struct tc_target *target, struct tc_error *err);
/* Notes the settings that a trigger, or a function's command, changes for good when it fires. */
int tc_target_save_effects(const struct tc_target *target, const char *trigger,
			   struct tc_error *err);

/* apply_settings.c */
int tc_target_check(struct tc_target *target, struct tc_error *err);
int tc_target_set_size(const struct tc_target *target, struct tc_error *err);
/* For every buffer before any is configured: older kernels share func_stack_trace among them. */
int tc_target_clear_old_settings(struct tc_target *target, struct tc_error *err);
/* The settings that leave the buffer's contents alone. A new instance has its size already. */
int tc_target_configure(struct tc_target *target, struct tc_error *err);
int tc_target_set_graph_functions(const struct tc_target *target, struct tc_error *err);
/* The settings that empty the buffer. */
int tc_target_renew_buffer(struct tc_target *target, struct tc_error *err);
int tc_target_enable_tracer(struct tc_target *target, struct tc_error *err);
/* Narrows the trace to the plan's pids and, unless it is 0, COMMAND. */
int tc_target_set_pids(const struct tc_target *target, pid_t command, struct tc_error *err);
