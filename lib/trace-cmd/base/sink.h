/* Where one CPU's pages are written: a descriptor that takes splice or write. */
#pragma once

#include "base/error.h"

struct tc_sink {
	int fd;
	/* Not 0: each write is one datagram and must be one page, of this size. */
	uint32_t datagram_size;
	/*
	 * The bytes that `fd` still takes: whole pages, or UINT64_MAX. The writer counts it down,
	 * and at 0 calls `renew`, which replaces `fd` and `room`.
	 */
	uint64_t room;
	int (*renew)(struct tc_sink *sink, struct tc_error *err);
	void *context;
};
