/* /tmp/perf-PID.map, in which a just-in-time compiler names the code that it makes. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "debuginfo/symtab.h"

/* The zero value is one that has not been read. */
struct tc_jit_map {
	struct tc_symtab symbols;
	struct tc_map answers; /* by address: what was found, and among how many symbols */
	uint64_t size_read;
	uint64_t round; /* in which the file was last looked at */
	pid_t own_pid;	/* as the process knows it in its PID namespace; 0 until asked */
	uid_t user;
};

void tc_jit_map_free(struct tc_jit_map *map);

/*
 * Lends the symbol at ADDRESS in process PID, or gives NULL. What the file has gained is read once
 * for each ROUND, which counts from 1. SINCE is a time of day at which the process was alive, or
 * was yet to start.
 */
const struct tc_symtab_entry *tc_jit_map_find(struct tc_jit_map *map, pid_t pid, uint64_t address,
					      uint64_t round, time_t since);
