/* Private files without a name, for unpacked and converted input; and files as bytes in memory. */
#pragma once

#include "base/error.h"

/* Start it as { .fd = -1 }. The first write makes it, in $TMPDIR or else /var/tmp or /tmp. */
struct tc_scratch {
	int fd;
	uint64_t size;
	uint64_t room; /* what may be written before the disk is asked again */
	const char *folder;
};

#define TC_AUTO_SCRATCH(name) TC_AUTO(tc_scratch_close) struct tc_scratch name = { .fd = -1 }

/* Makes the file if need be, and fails unless SIZE more bytes leave the disk enough free. */
int tc_scratch_reserve(struct tc_scratch *scratch, uint64_t size, struct tc_error *err);
int tc_scratch_write(struct tc_scratch *scratch, const void *data, size_t size,
		     struct tc_error *err);
void tc_scratch_close(struct tc_scratch *scratch);

/* Whether PACKED bytes may turn into PLAIN ones. No real trace comes near the limit. */
int tc_check_growth(uint64_t packed, uint64_t plain, struct tc_error *err);

/* The zero value is an empty one. */
struct tc_mapped_file {
	const uint8_t *data;
	size_t size;
};

/* FD stays the caller's, and may be closed at once. */
int tc_map_file(struct tc_mapped_file *file, int fd, struct tc_error *err);
void tc_unmap_file(struct tc_mapped_file *file);
