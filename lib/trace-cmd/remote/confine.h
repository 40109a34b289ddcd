/* Takes a server's powers from the process that parses what one client sends. */
#pragma once

#include "remote/server.h"

/*
 * Under a server that root runs, the process becomes the user who ran sudo or, with `as_owner`,
 * the owner of the output folder. It loses its capabilities and, from Linux 5.19 with Landlock, can
 * run no program and open nothing but that folder and, to read, /proc and /sys. Open descriptors
 * stay usable. Call it once, in a process with one thread.
 */
int tc_confine(const struct tc_server *server, struct tc_error *err);
