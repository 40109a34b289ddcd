/* The server of `record --virt`. remote/virt_channels.h describes its folder. */
#pragma once

#include "remote/server.h"

/* As tc_server_run. The socket is removed at the end. */
int tc_virt_serve(const struct tc_server *server, int listener, const char *folder,
		  struct tc_error *err);
