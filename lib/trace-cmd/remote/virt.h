/* The server of `record --virt`. remote/virt_channels.h describes its folder. */
#pragma once

#include "remote/server.h"

struct tc_virt_options {
	const char *folder;
	bool records_host; /* beside each guest's recording */
};

/* As tc_server_run. The socket is removed at the end. */
int tc_virt_serve(const struct tc_server *server, int listener,
		  const struct tc_virt_options *options, struct tc_error *err);
