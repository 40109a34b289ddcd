/* The server of `record -N` and `record -V`: protocols 1, 2 and 3. */
#pragma once

#include "remote/server.h"

/* Each client's pages arrive on the first free ports from FIRST_PORT up. */
int tc_listen_serve(const struct tc_server *server, int listener, uint32_t first_port,
		    struct tc_error *err);
