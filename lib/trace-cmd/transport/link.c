#include "transport/link.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/io.h"

#define NOTICE_MS 5000

static int fail_closed(struct tc_error *err)
{
	return tc_fail(err, EPIPE, "the other end closed the connection");
}

static int poll_aloud(struct pollfd *watched, nfds_t count, const struct tc_timeouts *timeouts)
{
	int left_ms = timeouts->timeout_ms;

	if (timeouts->log && (left_ms == TC_FOREVER || left_ms > NOTICE_MS)) {
		const int ready = (int)TEMP_FAILURE_RETRY(poll(watched, count, NOTICE_MS));

		if (ready)
			return ready;
		tc_warn(timeouts->log, "still waiting for %s; Ctrl-C gives up", timeouts->awaited);
		left_ms -= left_ms == TC_FOREVER ? 0 : NOTICE_MS;
	}
	return (int)TEMP_FAILURE_RETRY(poll(watched, count, left_ms));
}

int tc_wait_for(int fd, short events, const struct tc_timeouts *timeouts, struct tc_error *err)
{
	struct pollfd watched[] = { { fd, events }, { timeouts->stop_fd, POLLIN } };
	int ready;

	if (timeouts->deadline_ns && tc_monotonic_ns() > timeouts->deadline_ns)
		return tc_fail(err, ETIMEDOUT, "the other end is too slow");
	ready = poll_aloud(watched, TC_COUNT(watched), timeouts);
	if (ready < 0)
		return tc_fail_errno(err, "cannot wait");
	if (ready == 0)
		return tc_fail(err, ETIMEDOUT, "the other end was silent for %g s",
			       timeouts->timeout_ms / 1000.0);
	if (watched[1].revents &&
	    (!timeouts->grace_ms || poll(watched, 1, timeouts->grace_ms) <= 0))
		return tc_fail(err, ECANCELED, "stopped by a signal");
	return watched[0].revents;
}

bool tc_is_readable(int fd, int timeout_ms)
{
	struct pollfd watched = { fd, POLLIN };

	return TEMP_FAILURE_RETRY(poll(&watched, 1, timeout_ms)) > 0;
}

void tc_link_init(struct tc_link *link, int fd, struct tc_timeouts timeouts)
{
	struct stat status;

	link->fd = fd;
	link->is_socket = fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode);
	link->timeouts = timeouts;
	link->start = link->end = 0;
}

void tc_link_close(struct tc_link *link)
{
	tc_close(&link->fd);
}

static int read_more(struct tc_link *link, struct tc_error *err)
{
	ssize_t count;

	if (link->start) {
		memmove(link->buffer, tc_link_data(link), tc_link_available(link));
		link->end -= link->start;
		link->start = 0;
	}
	if (tc_wait_for(link->fd, POLLIN, &link->timeouts, err) < 0)
		return -1;
	count = read(link->fd, link->buffer + link->end, sizeof(link->buffer) - link->end);
	if (count == 0 || (count < 0 && errno == ECONNRESET))
		return fail_closed(err);
	if (count > 0)
		link->end += (size_t)count;
	else if (errno != EAGAIN && errno != EINTR)
		return tc_fail_errno(err, "cannot read from the connection");
	return 0;
}

int tc_link_need(struct tc_link *link, size_t size, struct tc_error *err)
{
	while (tc_link_available(link) < size)
		if (read_more(link, err))
			return -1;
	return 0;
}

const char *tc_link_word(struct tc_link *link, size_t limit, struct tc_error *err)
{
	for (size_t size = 1; size <= limit + 1; size++) {
		const char *word;

		if (tc_link_need(link, size, err))
			return NULL;
		word = (const char *)tc_link_data(link);
		if (!word[size - 1]) {
			tc_link_consume(link, size);
			return word;
		}
	}
	tc_error_set(err, EPROTO, "the other end does not speak a trace-cmd protocol");
	return NULL;
}

int tc_link_expect(struct tc_link *link, const void *bytes, size_t size, struct tc_error *err)
{
	if (tc_link_need(link, size, err))
		return -1;
	if (memcmp(tc_link_data(link), bytes, size))
		return tc_fail(err, EPROTO, "the other end does not speak a trace-cmd protocol");
	tc_link_consume(link, size);
	return 0;
}

int tc_link_skip_to(struct tc_link *link, const void *bytes, size_t size, struct tc_error *err)
{
	for (;;) {
		if (tc_link_need(link, size, err))
			return -1;
		for (size_t at = tc_link_available(link) - size + 1; at--;) {
			if (memcmp(tc_link_data(link) + at, bytes, size) == 0) {
				tc_link_consume(link, at);
				return 0;
			}
		}
		tc_link_consume(link, tc_link_available(link) - size + 1);
	}
}

int tc_link_write(struct tc_link *link, const void *data, size_t size, struct tc_error *err)
{
	for (const char *at = data, *end = at + size; at < end;) {
		const size_t left = (size_t)(end - at);
		const ssize_t count = link->is_socket ? send(link->fd, at, left, MSG_NOSIGNAL)
						      : write(link->fd, at, left);
		int events;

		if (count >= 0) {
			at += count;
			continue;
		}
		if (errno == EPIPE || errno == ECONNRESET)
			return fail_closed(err);
		if (errno != EAGAIN && errno != EINTR)
			return tc_fail_errno(err, "cannot write to the connection");
		events = tc_wait_for(link->fd, POLLOUT, &link->timeouts, err);
		if (events < 0)
			return -1;
		/* A virtio-serial port with nobody at the host's end says so only here. */
		if (events & POLLHUP)
			return fail_closed(err);
	}
	return 0;
}
