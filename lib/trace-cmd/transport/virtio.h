/* The two ends of a virtio-serial channel: a named port in the guest, FIFOs on the host. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Opens the guest's port of this name, with or without udev's links. */
int tc_virtio_open(const char *name, int flags, struct tc_error *err);

/* Who may use a file that QEMU has to open. */
struct tc_access {
	mode_t mode;
	gid_t group; /* (gid_t)-1 leaves it */
	bool typed;  /* by the user, so that even a folder that exists gets it */
};

/* Opens the folder PATH, making it if need be. It refuses a link, and another user's folder. */
int tc_channel_folder(const char *path, const struct tc_access *access, struct tc_error *err);
/* Makes FOLDER/NAME.in and FOLDER/NAME.out, for QEMU's pipe device. Existing FIFOs are kept. */
int tc_fifo_make(const char *folder, const char *name, const struct tc_access *access,
		 struct tc_error *err);
/* Opens FOLDER/NAME.out to read what the guest writes. It never blocks and never ends. */
int tc_fifo_open(const char *folder, const char *name, struct tc_error *err);
/*
 * Two readers of a FIFO would each get some of the pages. This fails with EBUSY if another process
 * has claimed those of FOLDER; else the claim lasts until *CLAIM, which may be -1, is closed.
 */
int tc_fifos_claim(const char *folder, int *claim, struct tc_error *err);
