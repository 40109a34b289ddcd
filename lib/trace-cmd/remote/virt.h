/*
 * The server of `record --virt`. Its folder holds one socket, and a folder of FIFOs for each guest.
 */
#pragma once

#include "remote/server.h"
#include "transport/virtio.h"

#define TC_VIRT_FOLDER "/tmp/trace-cmd/virt"

struct tc_domain {
	const char *name;
	uint32_t cpus;		 /* for which to make FIFOs */
	struct tc_access access; /* of its folder */
};

/* Makes FOLDER, and its parent if that is missing, so that GROUP can pass through. */
int tc_virt_make_folder(const char *folder, gid_t group, struct tc_error *err);
int tc_virt_make_domain(const char *folder, const struct tc_domain *domain, struct tc_error *err);

/* The listening socket. It replaces a dead server's, and refuses while another server lives. */
int tc_virt_listen(const char *folder, gid_t group, struct tc_error *err);
/* As tc_server_run. The socket is removed at the end. */
int tc_virt_serve(const struct tc_server *server, int listener, const char *folder,
		  struct tc_error *err);
