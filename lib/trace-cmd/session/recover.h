/* What a killed recorder or server left behind, made into a file. */
#pragma once

#include "kernel/tracefs.h"
#include "session/finish.h"

/* Adds PATH if it is a spool, and else every spool in that folder, in use or not. */
int tc_recover_find(const char *path, struct tc_strings *spools, struct tc_error *err);

/*
 * Returns 1 with SUMMARY filled, 0 if the recording had not begun, or -1: with EBUSY if it still
 * runs. No existing file is replaced. OUTPUT may be NULL. FS is NULL on a machine that does not
 * trace; else, if the recording is of this boot, the names that it lacks are taken from the kernel.
 */
int tc_recover_spool(const char *path, const char *output, const struct tc_tracefs *fs,
		     const struct tc_log *log, struct tc_recording_result *summary,
		     struct tc_error *err);

/* Appends the instances that hold an earlier boot. */
int tc_recover_find_boots(const struct tc_tracefs *fs, struct tc_strings *instances,
			  struct tc_error *err);
