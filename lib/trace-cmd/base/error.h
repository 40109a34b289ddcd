/*
 * Errors and warnings. A function that can fail takes a struct tc_error last, fills it and returns
 * -1 (or NULL). Each layer adds only what it alone knows, and the program prints the result once.
 */
#pragma once

#include <errno.h>

#include "base/common.h"

/* Plain data, so that a child process can send one up a pipe. */
struct tc_error {
	int code;	   /* an errno value, or 0 */
	char message[768]; /* what failed, where and why */
	char hint[512];	   /* what to do about it; may be empty */
};

void tc_error_set(struct tc_error *err, int code, const char *format, ...) TC_PRINTF(3, 4);
void tc_error_set_errno(struct tc_error *err, const char *format, ...) TC_PRINTF(2, 3);
void tc_error_prefix(struct tc_error *err, const char *format, ...) TC_PRINTF(2, 3);
void tc_error_set_hint(struct tc_error *err, const char *format, ...) TC_PRINTF(2, 3);

static inline int tc_failed(void)
{
	return -1;
}

/* Each of these has the value -1, for `return tc_fail(...)`. */
#define tc_fail(err, code, ...) (tc_error_set(err, code, __VA_ARGS__), tc_failed())
/* Appends ": " and the text of errno. */
#define tc_fail_errno(err, ...) (tc_error_set_errno(err, __VA_ARGS__), tc_failed())
#define tc_fail_memory(err) tc_fail(err, ENOMEM, "out of memory")
/* Puts "CONTEXT: " before the message of an error that is already set. */
#define tc_context(err, ...) (tc_error_prefix(err, __VA_ARGS__), tc_failed())
/* Adds the remedy to an error that is already set. */
#define tc_hint(err, ...) (tc_error_set_hint(err, __VA_ARGS__), tc_failed())

/* SIZE zeroed bytes, or NULL with the error set. */
static inline void *tc_allocate(size_t size, struct tc_error *err)
{
	void *memory = calloc(1, size);

	if (!memory)
		tc_error_set(err, ENOMEM, "out of memory");
	return memory;
}

/* The numbers are those of --verbose. */
enum tc_log_level {
	TC_LOG_NONE,
	TC_LOG_CRITICAL,
	TC_LOG_ERROR,
	TC_LOG_WARNING,
	TC_LOG_INFO,
	TC_LOG_DEBUG,
	TC_LOG_ALL,
};

/* Where the library says what does not stop it. A NULL log says nothing. */
struct tc_log {
	enum tc_log_level level;
	void (*write)(void *context, enum tc_log_level level, const char *message);
	void *context;
};

void tc_log(const struct tc_log *log, enum tc_log_level level, const char *format, ...)
	TC_PRINTF(3, 4);
#define tc_warn(log, ...) tc_log(log, TC_LOG_WARNING, __VA_ARGS__)
