/* Finding the kernel's events. An event is named "SYSTEM/EVENT", which is its folder in events/. */
#pragma once

#include "kernel/tracefs.h"

/* Appends every event that can be enabled, sorted. The ftrace system has none. */
int tc_events_all(const struct tc_tracefs *fs, struct tc_strings *events, struct tc_error *err);

/*
 * Appends the events that PATTERN names: "all", "SYSTEM:EVENT", "SYSTEM/EVENT", "SYSTEM:", or one
 * word that is tried as a system and as an event. Shell globs work. No match fails with ENOENT and
 * a suggestion.
 */
int tc_events_match(const struct tc_tracefs *fs, const char *pattern, struct tc_strings *events,
		    struct tc_error *err);

/* Appends the events that are enabled in INSTANCE, sorted. */
int tc_events_enabled(const struct tc_tracefs *fs, const char *instance, struct tc_strings *events,
		      struct tc_error *err);

/* The same, and those that have a trigger or that a trigger can enable. */
int tc_events_armed(const struct tc_tracefs *fs, const char *instance, struct tc_strings *events,
		    struct tc_error *err);

/* The name of one of an event's files, such as "events/sched/sched_switch/filter". */
struct tc_event_file {
	char name[600];
};

struct tc_event_file tc_event_file(const char *event, const char *file);
