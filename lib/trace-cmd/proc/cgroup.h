/* Cgroups and the processes in them. */
#pragma once

#include <fts.h>

#include "proc/proc.h"

/* Appends the folder of the cgroup NAME, which is as in /proc/PID/cgroup or is itself a folder. */
int tc_cgroup_find(const char *name, struct tc_strings *folders, struct tc_error *err);
/* Appends FOLDER's path in the unified hierarchy, without a last slash; nothing if it has none. */
int tc_cgroup_path(const char *folder, struct tc_strings *paths, struct tc_error *err);
/* Lends a process's path in that hierarchy, which is kept in TEXT, or NULL. */
const char *tc_cgroup_of(pid_t pid, struct tc_buf *text);

/* Starts a walk over FOLDER and all below it; NULL on failure. */
FTS *tc_cgroup_walk(char *folder);
/* Appends the processes of the cgroup in FOLDER, and of those below it. */
int tc_cgroup_processes(char *folder, struct tc_pids *processes, struct tc_error *err);
