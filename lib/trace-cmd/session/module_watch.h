/*
 * Notes when modules come and go during a recording, since the next to be loaded takes the
 * addresses of the last to leave. The kernel announces both as uevents, so no tracing setting is
 * needed.
 */
#pragma once

#include "base/kallsyms.h"
#include "base/metadata.h"
#include "kernel/tracefs.h"

/* The zero value watches nothing. */
struct tc_module_watch {
	const struct tc_tracefs *fs;
	const char *instance; /* whose clock gives the times; NULL if the buffers' clocks differ */
	int socket;	      /* while `fs` is set; -1 if the kernel gives none */
	uint64_t last_look;
	TC_ARRAY(struct tc_module_stay) stays;
	size_t first_count; /* so many of them were loaded from the start */
	size_t kept_bytes;
	uint64_t unseen_from, unseen_to; /* modules that have no stay came and went between these */
};

/* The pointers are lent. Free it after a failure too. */
int tc_module_watch_start(struct tc_module_watch *watch, const struct tc_tracefs *fs,
			  const char *instance, struct tc_error *err);
void tc_module_watch_free(struct tc_module_watch *watch);

/* Readable when a look may be due, or -1. */
static inline int tc_module_watch_fd(const struct tc_module_watch *watch)
{
	return watch->fs ? watch->socket : -1;
}

/*
 * Returns 1 if a module came or went since the last look, and 0 if none did. KALLSYMS is the table
 * as read since the last such change, or empty. Without ALWAYS it looks only after a module's
 * uevent.
 */
int tc_module_watch_look(struct tc_module_watch *watch, const struct tc_buf *kallsyms, bool always,
			 struct tc_error *err);
/* Takes the symbols of new modules from a fresh KALLSYMS, and puts the history in META. */
int tc_module_watch_store(struct tc_module_watch *watch, const struct tc_buf *kallsyms,
			  struct tc_metadata *meta, struct tc_error *err);
