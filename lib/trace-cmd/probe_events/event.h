/* Probe events as the kernel's kprobe_events and uprobe_events write them. */
#pragma once

#include "base/array.h"
#include "base/buf.h"
#include "debuginfo/elf.h"
#include "probe_events/spec.h"

struct tc_probe_event {
	char kind[16]; /* "p", or "r" with perhaps the number of calls that can be in progress */
	char group[TC_PROBE_MAX_NAME + 1];
	char name[TC_PROBE_MAX_NAME + 1];
	bool in_program;
	struct tc_strings places;    /* each "PLACE ARGUMENT..." */
	struct tc_build_id build_id; /* of what the places are in, if they hold only for that */
	char *description;	     /* as in "vfs_read:3 with count"; or NULL */
};

struct tc_probe_events {
	struct tc_probe_event *items;
	size_t count, capacity;
};

#define TC_AUTO_PROBE_EVENTS TC_AUTO(tc_probe_events_free)

void tc_probe_events_free(struct tc_probe_events *events);
/* Lends the event, or gives NULL. */
struct tc_probe_event *tc_probe_events_find(const struct tc_probe_events *events, const char *group,
					    const char *name);

/* Leaves each event its first place, and appends an event for each other: NAME__2, NAME__3. */
int tc_probe_events_split(struct tc_probe_events *events, struct tc_error *err);

/* Whether LINE starts like a definition. */
bool tc_probe_is_definition(const char *line);
/* Adds a definition: to the event of its name, if there is one. Lends the event, or gives NULL. */
struct tc_probe_event *tc_probe_events_parse(struct tc_probe_events *events, const char *line,
					     struct tc_error *err);

/* Appends the definition of one of the event's places, with no newline. */
void tc_probe_event_line(const struct tc_probe_event *event, size_t place, struct tc_buf *out);
/* Whether the kernel, given WANTED, would list it as LISTED. */
bool tc_probe_event_equals(const struct tc_probe_event *wanted,
			   const struct tc_probe_event *listed);

/* The first word of one of `places`, taken apart. The parts lie in `text`. */
struct tc_probe_place {
	char text[TC_PROBE_MAX_SPEC];
	const char *container; /* a program's path, a module's name, or NULL */
	const char *symbol;    /* or NULL */
	uint64_t offset;
	uint64_t semaphore;
	const char *arguments; /* the rest of the line, which is lent */
};

bool tc_probe_place_parse(struct tc_probe_place *place, const char *line);
