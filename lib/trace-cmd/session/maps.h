/* --proc-map: the memory maps of traced tasks, which give user-space addresses their files. */
#pragma once

#include "base/map.h"
#include "base/metadata.h"
#include "session/command.h"

/* The zero value is an empty set. */
struct tc_maps {
	struct tc_map texts; /* by pid */
	TC_ARRAY(pid_t) watched;
};

void tc_maps_free(struct tc_maps *maps);

/* Replaces what is known of PID. A task that is gone keeps its last map. */
void tc_maps_read(struct tc_maps *maps, pid_t pid);

/*
 * A map is complete only when its task exits, so the command, and if asked its descendants, are
 * stopped there by ptrace. After each SIGCHLD, tc_maps_attend takes the place of tc_command_reap.
 */
int tc_maps_watch(struct tc_maps *maps, const struct tc_command *command, bool children,
		  struct tc_error *err);
void tc_maps_attend(struct tc_maps *maps, struct tc_command *command);
/* Reads the maps of the watched tasks that still run, and lets them go. */
void tc_maps_release(struct tc_maps *maps, struct tc_command *command);

int tc_maps_store(const struct tc_maps *maps, struct tc_metadata *meta, struct tc_error *err);
