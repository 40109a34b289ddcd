/* Cgroups and the processes in them. */
#pragma once

#include "proc/proc.h"

/* Appends the folder of the cgroup NAME, which is as in /proc/PID/cgroup or is itself a folder. */
int tc_cgroup_find(const char *name, struct tc_strings *folders, struct tc_error *err);
/* Appends the processes of the cgroup in FOLDER, and of those below it. */
int tc_cgroup_processes(char *folder, struct tc_pids *processes, struct tc_error *err);
