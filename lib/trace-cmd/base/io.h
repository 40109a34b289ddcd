/* Whole reads and writes, which carry on after signals and short counts. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/buf.h"

/* These return -1 with errno set: the caller knows what the descriptor is, and words the error. */
int tc_write_all(int fd, const void *data, size_t size);
int tc_pwrite_all(int fd, const void *data, size_t size, uint64_t offset);
/* The count is short only at the end of the file. */
ssize_t tc_read_all(int fd, void *data, size_t size);
ssize_t tc_pread_all(int fd, void *data, size_t size, uint64_t offset);

/* Appends the rest of FD, refusing more than LIMIT bytes. NAME is for messages. */
int tc_read_fd(int fd, const char *name, size_t limit, struct tc_buf *out, struct tc_error *err);
/* The same for the file PATH, relative to the folder DIR (or AT_FDCWD). */
int tc_read_file(int dir, const char *path, size_t limit, struct tc_buf *out, struct tc_error *err);

uint64_t tc_timespec_ns(struct timespec time);
uint64_t tc_clock_ns(clockid_t clock);
uint64_t tc_monotonic_ns(void);
uint64_t tc_thread_cpu_ns(void);

/* Raises this process's limit on open descriptors as far as it may. */
void tc_allow_more_descriptors(void);
