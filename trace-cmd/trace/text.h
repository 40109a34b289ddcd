/* Where the lines go. */
#pragma once

#include "base/buf.h"

/* So much is gathered before a write. */
#define TEXT_BATCH (64 * TC_KIB)

struct text {
	struct tc_buf lines;
	int fd;
	const char *name;
	bool is_own, can_stall;
	bool unwanted; /* its reader has gone */
};

/* PATH may be "-" for standard output, or NULL for the descriptor USUAL. */
int text_open(struct text *text, const char *path, int usual, struct tc_error *err);
/*
 * Writes the lines, and empties them. A reader that takes nothing is given up soon after STOP_FD,
 * which may be -1, has become readable.
 */
int text_write(struct text *text, int stop_fd, struct tc_error *err);
/* Fails if the file could not be completed. Takes a zeroed one too. */
int text_close(struct text *text, struct tc_error *err);
