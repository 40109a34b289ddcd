/* Reads back the `number` events of a built trace, without the stream. */
#pragma once

#include "container/reader.h"

struct numbered {
	uint64_t events;
	uint64_t marked_lost;
	bool damaged;
	struct tc_error damage; /* the first */
};

/*
 * Adds one to SEEN[seq] for each event, and aborts if one is out of range, out of order, or has
 * another time than trace_numbers gave it. A file that does not open counts as damaged.
 */
struct numbered read_numbered_fd(int fd, uint8_t *seen, uint64_t limit);
struct numbered read_numbered(const char *path, uint8_t *seen, uint64_t limit);
