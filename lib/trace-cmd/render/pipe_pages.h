/*
 * Hands text to a pipe as whole pages of ours. That spares the kernel a page to allocate and free
 * for every 4 KiB, and the reader a wait for the pipe's lock. A page is never written twice, since
 * a reader may pass it on and keep it for any time.
 */
#pragma once

#include "base/buf.h"

/* For one thread. The zero value takes no text. */
struct tc_pipe_pages {
	char *mapping, *region;
	size_t used;
};

/* Leaves PAGES as it was unless FD is a pipe, and huge pages make this cheaper than a write. */
void tc_pipe_pages_open(struct tc_pipe_pages *pages, int fd);
void tc_pipe_pages_close(struct tc_pipe_pages *pages);

/* Lends a copy of TEXT in fresh pages, or NULL if it must be written as usual. */
char *tc_pipe_pages_copy(struct tc_pipe_pages *pages, const struct tc_buf *text);
/* Sends COPY, and drops from TEXT what went. What is left needs a write, which finds any error. */
void tc_pipe_pages_send(int fd, char *copy, struct tc_buf *text);
