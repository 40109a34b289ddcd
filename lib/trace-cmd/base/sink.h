/* Where one CPU's pages are written: a descriptor that takes splice or write. */
#pragma once

#include "base/error.h"

struct tc_sink {
	int fd;
	/* Not NULL: `fd` is not written to; this is handed one whole page at a time. */
	int (*send_page)(struct tc_sink *sink, const void *page, struct tc_error *err);
	/*
	 * The bytes that `fd` still takes: whole pages, or UINT64_MAX. The writer counts it down,
	 * and at 0 calls `renew`, which replaces `fd` and `room`.
	 */
	uint64_t room;
	int (*renew)(struct tc_sink *sink, struct tc_error *err);
	void *context;
};
