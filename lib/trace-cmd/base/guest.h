/* TC_OPTION_GUEST: what a host's trace says about one guest that was recorded with it. */
#pragma once

#include "base/cursor.h"
#include "base/metadata.h"

#define TC_NO_THREAD (-1)

struct tc_guest {
	const char *name; /* lent */
	uint64_t trace_id;
	uint32_t cpus;
};

struct tc_guest_cpu {
	uint32_t cpu;
	int32_t thread; /* the host's that runs it, or TC_NO_THREAD */
};

/* True if the payload is sound; `cpus` calls of tc_guest_decode_cpu then give the rest of it. */
bool tc_guest_decode(struct tc_cursor *payload, struct tc_guest *guest);
struct tc_guest_cpu tc_guest_decode_cpu(struct tc_cursor *payload);

/*
 * THREADS has one for each CPU. It replaces what HOST said about the same trace id, but a guest
 * whose name is "" keeps the one that it had.
 */
int tc_guest_store(const struct tc_guest *guest, const int32_t *threads, struct tc_metadata *host,
		   struct tc_error *err);
