/* TCP, UDP and vsock sockets. Each function gives a descriptor that does not block, or -1. */
#pragma once

#include "transport/address.h"
#include "transport/link.h"

/* The most that a UDP datagram holds. */
#define TC_MAX_DATAGRAM 65507

/* TYPE is SOCK_STREAM or SOCK_DGRAM. */
int tc_connect_address(const struct tc_address *address, int type,
		       const struct tc_timeouts *timeouts, struct tc_error *err);
/* A control connection, to the first of the endpoint's addresses that answers. */
int tc_connect(const struct tc_endpoint *endpoint, const struct tc_timeouts *timeouts,
	       struct tc_error *err);
/*
 * A channel for pages, which does block. It tries again for a while if refused, as upstream names
 * its ports before it listens on them.
 */
int tc_connect_for_pages(const struct tc_address *address, int type,
			 const struct tc_timeouts *timeouts, struct tc_error *err);

/* Port 0 is any free one. */
int tc_listen(const struct tc_endpoint *endpoint, struct tc_error *err);
/* Binds to the host of ADDRESS, at the first free port from *PORT up, and sets *PORT. */
int tc_listen_from(const struct tc_address *address, int type, uint32_t *port,
		   struct tc_error *err);
/* Fails with EAGAIN if nobody is waiting. ONLY, unless NULL, is the one host to let in. */
int tc_accept(int listener, const struct tc_address *only, struct tc_error *err);
