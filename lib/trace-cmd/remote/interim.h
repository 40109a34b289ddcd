/*
 * A file of what has arrived so far, made when a machine falls silent. The machine may have crashed
 * or only be paused, so the recording stays open, and its own file later takes this one's place.
 */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "remote/agent/helper.h"
#include "remote/store.h"
#include "session/finish.h"

struct tc_interim_file {
	char path[PATH_MAX]; /* "" if there is none */
	ino_t inode;
};

/* The zero value has no file. */
struct tc_interim {
	struct tc_interim_file file;
	struct tc_helper writer;
	bool is_outdated; /* what the writer is making */
};

int tc_interim_write(struct tc_interim *interim, struct tc_spool *spool,
		     const struct tc_ending *ending, const struct tc_disk_limits *disk,
		     const struct tc_log *log, struct tc_error *err);

/* The same in another process, so that pages can still be taken. Only the log hears how it went. */
void tc_interim_start(struct tc_interim *interim, struct tc_spool *spool,
		      const struct tc_ending *ending, const struct tc_disk_limits *disk,
		      const struct tc_log *log);
/* Waits for that process, if there is one. It has ended when `writer.fd` is readable. */
void tc_interim_await(struct tc_interim *interim);

/* Removes the file, now or as soon as it is written. */
void tc_interim_withdraw(struct tc_interim *interim);
