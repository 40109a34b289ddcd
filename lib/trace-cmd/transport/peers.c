#include "transport/peers.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "base/text.h"

#define SEPARATORS ", \t\r\n"

/* The bytes that name the machine, most significant first for IP. */
static const uint8_t *host_bytes(const struct tc_address *address, unsigned *bits)
{
	*bits = address->any.sa_family == AF_INET6 ? 128 : 32;
	if (address->any.sa_family == AF_VSOCK)
		return (const uint8_t *)&address->vsock.svm_cid;
	return address->any.sa_family == AF_INET6 ? address->v6.sin6_addr.s6_addr
						  : (const uint8_t *)&address->v4.sin_addr;
}

static int add_network(struct tc_peers *peers, const struct tc_network *network,
		       struct tc_error *err)
{
	struct tc_network *slot = TC_PUSH(&peers->networks);

	if (!slot)
		return tc_fail_memory(err);
	*slot = *network;
	return 0;
}

static int add_range(struct tc_peers *peers, const char *host, const char *length,
		     struct tc_error *err)
{
	const bool v6 = strchr(host, ':');
	struct tc_network network = { .address.any.sa_family = v6 ? AF_INET6 : AF_INET };
	void *bytes = v6 ? (void *)&network.address.v6.sin6_addr : &network.address.v4.sin_addr;
	uint64_t bits;

	if (inet_pton(network.address.any.sa_family, host, bytes) != 1 ||
	    !tc_parse_unsigned(length, 10, &bits) || bits > (v6 ? 128 : 32))
		return tc_fail(err, EINVAL,
			       "'%s/%s' is not a network, such as 192.0.2.0/24 or 2001:db8::/32",
			       host, length);
	network.bits = (unsigned)bits;
	return add_network(peers, &network, err);
}

static int add_host(struct tc_peers *peers, const char *host, bool vsock, struct tc_error *err)
{
	struct tc_endpoint endpoint = { .vsock = vsock };
	struct tc_address addresses[TC_MAX_ADDRESSES];
	int count;

	snprintf(endpoint.host, sizeof(endpoint.host), "%s", host);
	count = tc_endpoint_resolve(&endpoint, false, addresses, err);
	for (int i = 0; i < count; i++) {
		struct tc_network network = { addresses[i] };

		host_bytes(&network.address, &network.bits);
		if (add_network(peers, &network, err))
			return -1;
	}
	return count < 0 ? -1 : 0;
}

static int add_word(struct tc_peers *peers, char *word, bool vsock, struct tc_error *err)
{
	char *slash = vsock ? NULL : strchr(word, '/');

	if (strcasecmp(word, "any") == 0)
		return add_network(peers, &(struct tc_network){ 0 }, err);
	if (!slash)
		return add_host(peers, word, vsock, err);
	*slash = '\0';
	return add_range(peers, word, slash + 1, err);
}

int tc_peers_add(struct tc_peers *peers, const char *list, bool vsock, struct tc_error *err)
{
	TC_AUTO_FREE char *copy = strdup(list);

	if (!copy)
		return tc_fail_memory(err);
	for (char *rest = copy, *word; (word = strsep(&rest, SEPARATORS));)
		if (*word && add_word(peers, word, vsock, err))
			return -1;
	return 0;
}

int tc_peers_add_local(struct tc_peers *peers, struct tc_error *err)
{
	return tc_peers_add(peers,
			    "127.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 "
			    "::1/128 fc00::/7 fe80::/10",
			    false, err);
}

static bool is_within(const struct tc_network *network, const struct tc_address *peer)
{
	unsigned width;
	const uint8_t *ours = host_bytes(&network->address, &width);
	const uint8_t *theirs = host_bytes(peer, &width);

	if (network->address.any.sa_family != peer->any.sa_family)
		return network->address.any.sa_family == AF_UNSPEC;
	for (unsigned bit = 0; bit < network->bits; bit++)
		if ((ours[bit / 8] ^ theirs[bit / 8]) & (0x80 >> bit % 8))
			return false;
	return true;
}

bool tc_peers_contain(const struct tc_peers *peers, const struct tc_address *peer)
{
	for (size_t i = 0; i < peers->networks.count; i++)
		if (is_within(&peers->networks.items[i], peer))
			return true;
	return false;
}

void tc_peers_free(struct tc_peers *peers)
{
	free(peers->networks.items);
	*peers = (struct tc_peers){ 0 };
}
