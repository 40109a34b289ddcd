#include "transport/address.h"

#include <fcntl.h>
#include <inttypes.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "base/text.h"

int tc_endpoint_parse(struct tc_endpoint *endpoint, const char *text, bool vsock,
		      struct tc_error *err)
{
	const char *colon = strrchr(text, ':'), *host = text;
	const uint64_t highest = vsock ? UINT32_MAX - 1 : UINT16_MAX;
	size_t size = colon ? (size_t)(colon - text) : 0;
	uint64_t port;

	if (!tc_parse_unsigned(colon ? colon + 1 : text, 10, &port) || !port || port > highest)
		return tc_fail(err, EINVAL, "'%s' does not end in a port from 1 to %" PRIu64, text,
			       highest);
	if (size >= 2 && host[0] == '[' && host[size - 1] == ']') {
		host++;
		size -= 2;
	}
	if (size >= sizeof(endpoint->host))
		return tc_fail(err, EINVAL, "the host name in '%s' is too long", text);
	*endpoint = (struct tc_endpoint){ .port = (uint32_t)port, .vsock = vsock };
	memcpy(endpoint->host, host, size);
	return 0;
}

static int resolve_vsock(const struct tc_endpoint *endpoint, bool listening,
			 struct tc_address *address, struct tc_error *err)
{
	const uint32_t default_cid = listening ? VMADDR_CID_ANY : VMADDR_CID_LOCAL;
	uint64_t cid = default_cid;

	if (endpoint->host[0] && (!tc_parse_unsigned(endpoint->host, 10, &cid) || cid > UINT32_MAX))
		return tc_fail(err, EINVAL, "'%s' is not a vsock CID, such as 2 for the host",
			       endpoint->host);
	*address = (struct tc_address){
		.size = sizeof(address->vsock),
		.vsock = { .svm_family = AF_VSOCK,
			   .svm_port = endpoint->port,
			   .svm_cid = (uint32_t)cid },
	};
	return 1;
}

int tc_endpoint_resolve(const struct tc_endpoint *endpoint, bool listening,
			struct tc_address addresses[static TC_MAX_ADDRESSES], struct tc_error *err)
{
	const struct addrinfo hints = { .ai_flags = listening ? AI_PASSIVE : 0,
					.ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	int count = 0, code;

	if (endpoint->vsock)
		return resolve_vsock(endpoint, listening, addresses, err);
	code = getaddrinfo(endpoint->host[0] ? endpoint->host : NULL, "0", &hints, &found);
	if (code)
		return tc_fail(err, EHOSTUNREACH, "cannot find the host '%s': %s", endpoint->host,
			       gai_strerror(code));
	for (const struct addrinfo *at = found; at && count < TC_MAX_ADDRESSES; at = at->ai_next) {
		struct tc_address *address = &addresses[count++];

		address->size = TC_MIN(at->ai_addrlen, (socklen_t)sizeof(address->v6));
		memcpy(&address->v6, at->ai_addr, address->size);
		tc_address_set_port(address, endpoint->port);
	}
	freeaddrinfo(found);
	return count;
}

static void unmap(struct tc_address *address)
{
	struct sockaddr_in v4 = { .sin_family = AF_INET, .sin_port = address->v6.sin6_port };

	if (address->any.sa_family != AF_INET6 || !IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr))
		return;
	v4.sin_addr.s_addr = address->v6.sin6_addr.s6_addr32[3];
	*address = (struct tc_address){ .size = sizeof(v4), .v4 = v4 };
}

static int ask_address(int fd, __typeof__(getsockname) *ask, struct tc_address *address,
		       struct tc_error *err)
{
	*address = (struct tc_address){ .size = sizeof(address->v6) };
	if (ask(fd, &address->any, &address->size))
		return tc_fail_errno(err, "cannot learn the connection's address");
	unmap(address);
	return 0;
}

int tc_address_local(int fd, struct tc_address *address, struct tc_error *err)
{
	return ask_address(fd, getsockname, address, err);
}

int tc_address_peer(int fd, struct tc_address *address, struct tc_error *err)
{
	return ask_address(fd, getpeername, address, err);
}

uint32_t tc_own_cid(void)
{
	TC_AUTO_CLOSE int device = open("/dev/vsock", O_RDONLY | O_CLOEXEC);
	uint32_t cid = VMADDR_CID_LOCAL;

	ioctl(device, IOCTL_VM_SOCKETS_GET_LOCAL_CID, &cid);
	return cid;
}

uint32_t tc_address_port(const struct tc_address *address)
{
	if (address->any.sa_family == AF_VSOCK)
		return address->vsock.svm_port;
	return ntohs(address->any.sa_family == AF_INET ? address->v4.sin_port
						       : address->v6.sin6_port);
}

void tc_address_set_port(struct tc_address *address, uint32_t port)
{
	if (address->any.sa_family == AF_VSOCK)
		address->vsock.svm_port = port;
	else if (address->any.sa_family == AF_INET)
		address->v4.sin_port = htons((uint16_t)port);
	else
		address->v6.sin6_port = htons((uint16_t)port);
}

bool tc_address_same_host(const struct tc_address *a, const struct tc_address *b)
{
	if (a->any.sa_family != b->any.sa_family)
		return false;
	if (a->any.sa_family == AF_VSOCK)
		return a->vsock.svm_cid == b->vsock.svm_cid;
	if (a->any.sa_family == AF_INET)
		return a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
	return IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr);
}

void tc_address_host(const struct tc_address *address, bool look_up, char host[static TC_HOST_SIZE])
{
	if (address->any.sa_family == AF_VSOCK)
		snprintf(host, TC_HOST_SIZE, "V%u", address->vsock.svm_cid);
	else if (!look_up ||
		 getnameinfo(&address->any, address->size, host, TC_HOST_SIZE, NULL, 0, 0))
		getnameinfo(&address->any, address->size, host, TC_HOST_SIZE, NULL, 0,
			    NI_NUMERICHOST);
}
