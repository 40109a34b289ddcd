/*
 * A control connection, on a socket or a virtio-serial port. No wait on it outlasts its time limit
 * (ETIMEDOUT) or a request to stop (ECANCELED). When the other end has gone, the error is EPIPE.
 */
#pragma once

#include "base/error.h"

#define TC_FOREVER (-1)
/* The usual time limit, and the usual grace: a stray second signal must not spoil an ending. */
#define TC_TIMEOUT_MS 30000
#define TC_GRACE_MS 2000
#define TC_LINK_CAPACITY 65536

/* How long to wait. */
struct tc_timeouts {
	int timeout_ms;	      /* of one silence, or TC_FOREVER */
	int stop_fd;	      /* readable once a stop was asked for, or -1 */
	uint64_t deadline_ns; /* not 0: the tc_monotonic_ns at which every wait ends */
	int grace_ms;	      /* after a stop, a wait that ends this soon still succeeds */
	/* Not NULL: told of a long silence, as a wait for `awaited`. */
	const struct tc_log *log;
	const char *awaited;
};

/* Waits for poll's EVENTS on FD, which may be -1, and gives those that came. */
int tc_wait_for(int fd, short events, const struct tc_timeouts *timeouts, struct tc_error *err);
bool tc_is_readable(int fd, int timeout_ms);

struct tc_link {
	int fd;
	bool is_socket;
	struct tc_timeouts timeouts;
	/* Bytes that have been read and not consumed. */
	size_t start, end;
	uint8_t buffer[TC_LINK_CAPACITY];
};

/* Takes FD, which does not block. */
void tc_link_init(struct tc_link *link, int fd, struct tc_timeouts timeouts);
void tc_link_close(struct tc_link *link);

static inline size_t tc_link_available(const struct tc_link *link)
{
	return link->end - link->start;
}

/* Lent until more is read. */
static inline const uint8_t *tc_link_data(const struct tc_link *link)
{
	return link->buffer + link->start;
}

static inline void tc_link_consume(struct tc_link *link, size_t size)
{
	link->start += size;
}

/* Reads until SIZE bytes, at most TC_LINK_CAPACITY, are available. */
int tc_link_need(struct tc_link *link, size_t size, struct tc_error *err);
/* Consumes the next NUL-terminated word, of at most LIMIT characters, and lends it. */
const char *tc_link_word(struct tc_link *link, size_t limit, struct tc_error *err);
/* Consumes SIZE bytes, and fails with EPROTO unless they are these. */
int tc_link_expect(struct tc_link *link, const void *bytes, size_t size, struct tc_error *err);
/* Consumes all that comes before these bytes. Of several that have arrived, the last counts. */
int tc_link_skip_to(struct tc_link *link, const void *bytes, size_t size, struct tc_error *err);

int tc_link_write(struct tc_link *link, const void *data, size_t size, struct tc_error *err);
