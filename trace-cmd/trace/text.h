/* Where the lines go. */
#pragma once

#include "base/buf.h"
#include "container/output.h"

/* So much is gathered before a write. */
#define TEXT_BATCH (64 * TC_KIB)

struct text {
	struct tc_buf lines;
	struct tc_output file;
	int fd;
	const char *name;
	bool is_own, can_stall;
	bool unwanted; /* its reader has gone */
};

/*
 * PATH may be "-" for standard output, or NULL for the descriptor USUAL. INPUT is the trace that
 * the lines come from, or NULL if they are live: the file can then be read while it grows.
 */
int text_open(struct text *text, const char *path, int usual, const char *input,
	      const struct tc_log *log, struct tc_error *err);
/*
 * Writes the lines, and empties them. A reader that takes nothing is given up soon after STOP_FD,
 * which may be -1, has become readable.
 */
int text_write(struct text *text, int stop_fd, struct tc_error *err);
/* Completes the file. One of a replay has no name until then. */
int text_commit(struct text *text, struct tc_error *err);
/* Takes a zeroed one too. */
void text_close(struct text *text);
