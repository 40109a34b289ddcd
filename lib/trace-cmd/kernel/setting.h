/*
 * Many control files do not read as they are written: "[local] global", "none", "no pid". A setting
 * is such a file's value in the form that writes it back.
 */
#pragma once

#include "kernel/tracefs.h"

/* Gives the caller the setting, or NULL. A list has one item to a line. */
char *tc_setting_get(const struct tc_tracefs *fs, const char *instance, const char *file,
		     struct tc_error *err);
int tc_setting_put(const struct tc_tracefs *fs, const char *instance, const char *file,
		   const char *value, struct tc_error *err);

int tc_setting_clocks(const struct tc_tracefs *fs, const char *instance, struct tc_strings *clocks,
		      struct tc_error *err);
/* Appends the trace options, in the kernel's order, each with "no" before it if it is off. */
int tc_setting_options(const struct tc_tracefs *fs, const char *instance,
		       struct tc_strings *options, struct tc_error *err);
/* Appends the triggers of EVENT, each in the form that adds it and, after a '!', removes it. */
int tc_setting_triggers(const struct tc_tracefs *fs, const char *instance, const char *event,
			struct tc_strings *triggers, struct tc_error *err);
/* The same for the commands in set_ftrace_filter, such as "schedule:traceoff". */
int tc_setting_function_commands(const struct tc_tracefs *fs, const char *instance,
				 struct tc_strings *commands, struct tc_error *err);
/* Whether this trigger, or command of a function, takes events away from its buffer. */
bool tc_trigger_erases(const char *trigger);

/* Appends MASK, which is hexadecimal or "-1" for all, as tracing_cpumask shows it. */
int tc_setting_cpu_mask(const struct tc_tracefs *fs, const char *mask, struct tc_buf *out,
			struct tc_error *err);
