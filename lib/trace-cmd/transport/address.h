/* Where a socket is: as people write it, and as the kernel takes it. */
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <linux/vm_sockets.h>

#include "base/error.h"

#define TC_HOST_SIZE 256
#define TC_MAX_ADDRESSES 8

struct tc_endpoint {
	char host[TC_HOST_SIZE]; /* a name, an address or a CID; "" is this machine */
	uint32_t port;
	bool vsock;
};

/* TEXT is PORT, HOST:PORT or [IPV6]:PORT. */
int tc_endpoint_parse(struct tc_endpoint *endpoint, const char *text, bool vsock,
		      struct tc_error *err);

struct tc_address {
	socklen_t size;
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_vm vsock;
	};
};

/* Gives the number of addresses, at least 1. For LISTENING, no host means every address. */
int tc_endpoint_resolve(const struct tc_endpoint *endpoint, bool listening,
			struct tc_address addresses[static TC_MAX_ADDRESSES], struct tc_error *err);

/* The two ends of a socket. An IPv4 address never comes in its IPv6 form. */
int tc_address_local(int fd, struct tc_address *address, struct tc_error *err);
int tc_address_peer(int fd, struct tc_address *address, struct tc_error *err);

/* The number by which vsock knows this machine. */
uint32_t tc_own_cid(void);

uint32_t tc_address_port(const struct tc_address *address);
void tc_address_set_port(struct tc_address *address, uint32_t port);
bool tc_address_same_host(const struct tc_address *a, const struct tc_address *b);

/* The host's number, or with LOOK_UP its name if it has one. A vsock host is "V" and its CID. */
void tc_address_host(const struct tc_address *address, bool look_up,
		     char host[static TC_HOST_SIZE]);
