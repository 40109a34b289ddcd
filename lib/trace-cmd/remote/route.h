/* The ways to a server. They differ in the handshake and in the channels that take the pages. */
#pragma once

#include "remote/upload.h"

struct tc_route {
	/* Before the kernel is changed. It may open the first upload's channel. */
	int (*check)(const struct tc_client_options *options, struct tc_channel *channel,
		     struct tc_error *err);
	/* Opens the channel, keeping its timeouts, and goes on until the metadata is due. */
	int (*connect)(const struct tc_client_options *options, struct tc_upload *upload,
		       struct tc_error *err);
	/* In the CPU's recorder. */
	int (*open_sink)(struct tc_upload *upload, uint32_t cpu, struct tc_sink *sink,
			 struct tc_error *err);
};

extern const struct tc_route tc_route_network, tc_route_virtio;
