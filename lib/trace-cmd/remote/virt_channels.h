/*
 * The host's ends of the virtio-serial ports of `record --virt`. One folder holds the socket of all
 * control ports, and a folder for each guest with a socket or a pair of FIFOs for each CPU.
 * QEMU needs no socket to exist as it starts, but it does need the FIFOs.
 */
#pragma once

#include <limits.h>

#include "remote/page_receiver.h"
#include "transport/virtio.h"

struct tc_domain {
	const char *name;
	uint32_t cpus;		 /* for which to make FIFOs */
	struct tc_access access; /* of its folder */
};

/* Under /run for root, and in the user's runtime folder for others. */
void tc_virt_default_folder(char folder[static PATH_MAX]);
/* The group that distributions run QEMU in; (gid_t)-1 if there is none, or for all but root. */
gid_t tc_virt_default_group(void);

/* Makes FOLDER, and its parent if that is missing, so that GROUP can pass through. */
int tc_virt_make_folder(const char *folder, gid_t group, struct tc_error *err);
int tc_virt_make_domain(const char *folder, const struct tc_domain *domain, struct tc_error *err);
/* The control socket. It replaces a dead server's, and refuses while another server lives. */
int tc_virt_listen(const char *folder, gid_t group, struct tc_error *err);

/* One CPU's channel. Each descriptor may be -1. */
struct tc_guest_port {
	int listener, connection, fifo;
};

/* The page channels of one running QEMU, which last from one recording to the next. */
struct tc_guest_ports {
	const char *name; /* lent */
	pid_t qemu;
	char path[PATH_MAX];
	int folder;
	uint32_t sockets; /* as many as QEMU's command line connects to */
	TC_ARRAY(struct tc_guest_port) cpus;
};

/* Opens all that recordings will need, so the process may lose its privileges afterwards. */
int tc_guest_ports_open(struct tc_guest_ports *ports, const char *folder, const char *name,
			pid_t qemu, struct tc_error *err);
/* Also after a failure to open, and for a zeroed PORTS. */
void tc_guest_ports_close(struct tc_guest_ports *ports);

/* Gives RECEIVER the channels of the first CPUS, for this process alone until they are released. */
int tc_guest_ports_claim(struct tc_guest_ports *ports, uint32_t cpus,
			 struct tc_page_receiver *receiver, const struct tc_timeouts *timeouts,
			 struct tc_error *err);
void tc_guest_ports_release(struct tc_guest_ports *ports);
