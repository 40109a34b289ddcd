/* The machines that a server lets in. */
#pragma once

#include "base/array.h"
#include "transport/address.h"

struct tc_network {
	struct tc_address address; /* AF_UNSPEC stands for every machine */
	unsigned bits;		   /* how many of its first bits a peer must share */
};

/* The zero value lets nobody in. */
struct tc_peers {
	TC_ARRAY(struct tc_network) networks;
};

/*
 * LIST holds, separated by commas or white space: "any", ADDRESS, ADDRESS/BITS or a host's name,
 * which is looked up now. With VSOCK it holds "any" or CIDs.
 */
int tc_peers_add(struct tc_peers *peers, const char *list, bool vsock, struct tc_error *err);
/* The loopback, private and link-local addresses, which the internet does not route. */
int tc_peers_add_local(struct tc_peers *peers, struct tc_error *err);
bool tc_peers_contain(const struct tc_peers *peers, const struct tc_address *peer);
void tc_peers_free(struct tc_peers *peers);
