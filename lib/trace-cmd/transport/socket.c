#include "transport/socket.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>

#define RETRY_MS 20
#define RETRIES 250
#define DATAGRAM_QUEUE_BYTES (4 << 20)

/* Tuning only: a kind of socket that lacks an option does without it. */
static void tune(int fd, int level, int option, int value)
{
	setsockopt(fd, level, option, &value, sizeof(value));
}

/* Small messages leave at once, and a machine that has vanished is noticed in two minutes. */
static void tune_connection(int fd)
{
	tune(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	tune(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	tune(fd, IPPROTO_TCP, TCP_KEEPIDLE, 60);
	tune(fd, IPPROTO_TCP, TCP_KEEPINTVL, 10);
	tune(fd, IPPROTO_TCP, TCP_KEEPCNT, 6);
}

static int fail_at(const char *verb, const struct tc_address *address, struct tc_error *err)
{
	const int code = errno;
	char host[TC_HOST_SIZE];

	tc_address_host(address, false, host);
	errno = code;
	tc_error_set_errno(err, "cannot %s %s port %u", verb, host, tc_address_port(address));
	if (address->any.sa_family == AF_VSOCK && (code == EAFNOSUPPORT || code == ENODEV))
		tc_error_set_hint(err, "Load vhost_vsock on a host; give a guest a vsock device.");
	if (code == EMFILE)
		tc_error_set_hint(err, "Each CPU needs a descriptor: raise 'ulimit -n'.");
	return -1;
}

static int open_socket(const struct tc_address *address, int type)
{
	const int fd = socket(address->any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const struct timeval a_day = { .tv_sec = 24 * 3600 };

	/* Left to itself, vsock gives a busy or paused guest only two seconds to answer. */
	if (fd >= 0 && address->any.sa_family == AF_VSOCK)
		setsockopt(fd, AF_VSOCK, SO_VM_SOCKETS_CONNECT_TIMEOUT, &a_day, sizeof(a_day));
	return fd;
}

int tc_connect_address(const struct tc_address *address, int type,
		       const struct tc_timeouts *timeouts, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = open_socket(address, type);
	socklen_t size = sizeof(int);
	int code = 0;

	if (fd < 0 || (connect(fd, &address->any, address->size) && errno != EINPROGRESS))
		return fail_at("connect to", address, err);
	if (tc_wait_for(fd, POLLOUT, timeouts, err) < 0)
		code = err->code;
	else
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &size);
	if (code) {
		errno = code;
		return fail_at("connect to", address, err);
	}
	return tc_take_fd(&fd);
}

int tc_connect(const struct tc_endpoint *endpoint, const struct tc_timeouts *timeouts,
	       struct tc_error *err)
{
	struct tc_address addresses[TC_MAX_ADDRESSES];
	const int count = tc_endpoint_resolve(endpoint, false, addresses, err);

	for (int i = 0; i < count; i++) {
		struct tc_error failure = { 0 };
		const int fd = tc_connect_address(&addresses[i], SOCK_STREAM, timeouts, &failure);

		if (fd >= 0) {
			tune_connection(fd);
			return fd;
		}
		*err = failure;
		if (failure.code == ECANCELED)
			break;
	}
	return -1;
}

int tc_connect_for_pages(const struct tc_address *address, int type,
			 const struct tc_timeouts *timeouts, struct tc_error *err)
{
	int fd = tc_connect_address(address, type, timeouts, err);

	/* vsock refuses with a reset. */
	for (int i = 0;
	     fd < 0 && (err->code == ECONNREFUSED || err->code == ECONNRESET) && i < RETRIES; i++) {
		poll(NULL, 0, RETRY_MS);
		fd = tc_connect_address(address, type, timeouts, err);
	}
	if (fd < 0)
		return -1;
	fcntl(fd, F_SETFL, 0);
	if (timeouts->timeout_ms != TC_FOREVER)
		tune(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, timeouts->timeout_ms);
	return fd;
}

static int listen_at(const struct tc_address *address, int type, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = open_socket(address, type);

	if (fd < 0)
		return fail_at("listen on", address, err);
	tune(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
	if (type == SOCK_STREAM) {
		tune(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	} else {
		tune(fd, SOL_SOCKET, SO_RCVBUF, DATAGRAM_QUEUE_BYTES);
		tune(fd, SOL_SOCKET, SO_RCVBUFFORCE, DATAGRAM_QUEUE_BYTES);
	}
	if (bind(fd, &address->any, address->size) ||
	    (type == SOCK_STREAM && listen(fd, SOMAXCONN)))
		return fail_at("listen on", address, err);
	return tc_take_fd(&fd);
}

int tc_listen(const struct tc_endpoint *endpoint, struct tc_error *err)
{
	struct tc_address addresses[TC_MAX_ADDRESSES];
	const int count = tc_endpoint_resolve(endpoint, true, addresses, err);

	if (count < 0)
		return -1;
	/* Of the two "any" addresses, that of IPv6 serves both families. */
	for (int i = 1; i < count && !endpoint->host[0]; i++) {
		if (addresses[i].any.sa_family == AF_INET6) {
			const int fd = listen_at(&addresses[i], SOCK_STREAM, err);

			if (fd >= 0 || err->code != EAFNOSUPPORT)
				return fd;
		}
	}
	return listen_at(&addresses[0], SOCK_STREAM, err);
}

int tc_listen_from(const struct tc_address *address, int type, uint32_t *port, struct tc_error *err)
{
	struct tc_address wanted = *address;

	for (;; ++*port) {
		int fd;

		if (*port > UINT16_MAX)
			return tc_fail(err, EADDRINUSE, "no port is free for the pages");
		tc_address_set_port(&wanted, *port);
		fd = listen_at(&wanted, type, err);
		if (fd >= 0 || err->code != EADDRINUSE)
			return fd;
	}
}

int tc_accept(int listener, const struct tc_address *only, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct tc_address peer;

	if (fd < 0) {
		if (errno == ECONNABORTED || errno == EINTR)
			errno = EAGAIN;
		return tc_fail_errno(err, "cannot accept a connection");
	}
	if (only && (tc_address_peer(fd, &peer, err) || !tc_address_same_host(&peer, only)))
		return tc_fail(err, EAGAIN, "a connection came from another host");
	tune_connection(fd);
	return tc_take_fd(&fd);
}
