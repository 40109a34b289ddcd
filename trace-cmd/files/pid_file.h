/* A daemon's pid file. Its lock tells a running daemon's file from a stale one. */
#pragma once

#include "base/error.h"

/* The zero value holds none. */
struct pid_file {
	const char *path; /* lent; NULL unless it is held */
	int fd;
};

/* A daemon can run without it, so a failure is only a warning. The lock outlives a fork. */
void pid_file_claim(struct pid_file *file, const char *path, const struct tc_log *log);
/* In the process that stays. */
void pid_file_write(const struct pid_file *file);
void pid_file_release(struct pid_file *file);
