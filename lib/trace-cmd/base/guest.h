/* The options that tie the trace of a guest to that of its host. */
#pragma once

#include "base/cursor.h"
#include "base/metadata.h"

#define TC_NO_THREAD (-1)

/* TC_OPTION_GUEST: what a host's trace says about one guest that was recorded with it. */
struct tc_guest {
	const char *name; /* lent */
	uint64_t trace_id;
	uint32_t cpus;
	int32_t *threads; /* for each CPU, the host's thread that runs it, or TC_NO_THREAD */
};

/* The zero value is an empty list. */
struct tc_guests {
	struct tc_guest *items;
	size_t count, capacity;
	size_t damaged; /* options that were left out */
};

/* The guests that the trace HOST names. HOST lends their names. */
int tc_guests_read(const struct tc_metadata *host, struct tc_guests *guests, struct tc_error *err);
void tc_guests_free(struct tc_guests *guests);
/* Lends the guest whose own trace has this id, or NULL. */
const struct tc_guest *tc_guests_find(const struct tc_guests *guests, uint64_t trace_id);
bool tc_has_guest(const struct tc_metadata *host, uint64_t trace_id);

/*
 * Replaces what HOST said about the same trace id, but a guest whose name is "" keeps the one that
 * it had.
 */
int tc_guest_store(const struct tc_guest *guest, struct tc_metadata *host, struct tc_error *err);

/* The option field by field, as stored. */
struct tc_guest_cpu {
	uint32_t cpu;
	int32_t thread;
};

/* True if the payload is sound; `cpus` calls of tc_guest_decode_cpu then give the threads. */
bool tc_guest_decode(struct tc_cursor *payload, struct tc_guest *guest);
struct tc_guest_cpu tc_guest_decode_cpu(struct tc_cursor *payload);

/* In a guest's trace: where its TC_OPTION_TIME_SHIFT leads, and how well. */
struct tc_shift_bound {
	uint64_t error;	     /* the most that a shifted time may be off, in the shift's own unit */
	const char *clock;   /* the host's trace clock */
	const char *boot_id; /* the host's, or "" */
};

int tc_shift_bound_store(const struct tc_shift_bound *bound, struct tc_metadata *guest,
			 struct tc_error *err);
/* False if GUEST has none. It lends the strings. */
bool tc_shift_bound_read(const struct tc_metadata *guest, struct tc_shift_bound *bound);
