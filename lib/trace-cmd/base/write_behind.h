/* Writes one buffer on a thread of its own while the caller fills the next. */
#pragma once

#include <pthread.h>

#include "base/buf.h"

/* Set `fd` and zero the rest. */
struct tc_write_behind {
	int fd;
	bool started, stopping;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct tc_buf writing; /* the thread's while it is `busy` */
	bool busy, failed;
	struct tc_error err;
};

/* Takes the contents of OUT, and leaves it empty. A failure is told by a later call. */
int tc_write_behind(struct tc_write_behind *writer, struct tc_buf *out, struct tc_error *err);
/* Writes OUT too, and waits until all is written. */
int tc_write_behind_finish(struct tc_write_behind *writer, struct tc_buf *out,
			   struct tc_error *err);
void tc_write_behind_free(struct tc_write_behind *writer);
