/*
 * The checked way through a file or its image in memory. As with struct tc_cursor, a read past the
 * end gives zeros and sets `overrun`, which stays set, and a parser checks once per structure.
 */
#pragma once

#include "base/buf.h"
#include "container/layout.h"

struct tc_input {
	int fd; /* -1: the bytes are at `data` */
	const void *data;
	uint64_t size;
};

/* A descriptor for reading, or -1. */
int tc_open_trace(const char *path, struct tc_error *err);
/* SOURCE gets a descriptor of its own for the regular file FD. */
int tc_input_open(struct tc_input *source, int fd, struct tc_error *err);

/* False, with errno set, unless all SIZE bytes were read. */
bool tc_input_read(const struct tc_input *source, uint64_t offset, void *to, size_t size);

static inline struct tc_input tc_input_in_memory(const void *data, size_t size)
{
	return (struct tc_input){ .fd = -1, .data = data, .size = size };
}

struct tc_scan {
	struct tc_input source;
	uint64_t at, end;
	bool big_endian;
	bool overrun;
	int read_error; /* the errno behind the overrun, or 0 */

	uint64_t window_at;
	size_t window_size;
	uint8_t window[2 * TC_MAX_NAME];
};

/* Over SIZE bytes from OFFSET, or as many of them as the source has. */
void tc_scan_start(struct tc_scan *scan, const struct tc_input *source, bool big_endian,
		   uint64_t offset, uint64_t size);

static inline uint64_t tc_scan_left(const struct tc_scan *scan)
{
	return scan->overrun ? 0 : scan->end - scan->at;
}

bool tc_scan_skip(struct tc_scan *scan, uint64_t size);
uint64_t tc_scan_integer(struct tc_scan *scan, size_t size);
/* A string that is too long is an overrun. */
void tc_scan_string(struct tc_scan *scan, char text[static TC_MAX_NAME]);
/* Appends SIZE bytes to OUT. */
void tc_scan_bytes(struct tc_scan *scan, uint64_t size, struct tc_buf *out);
/* Passes over TEXT and its NUL if they come next. */
bool tc_scan_accept(struct tc_scan *scan, const char *text);
