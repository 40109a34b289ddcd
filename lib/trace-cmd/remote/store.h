/* Writes the pages that arrive for many CPUs to a spool, within limits on disk and descriptors. */
#pragma once

#include "container/spool.h"

#define TC_TENTH_OF_DISK UINT64_MAX

struct tc_disk_limits {
	uint64_t max_bytes; /* of one recording's pages; 0 is no limit */
	uint64_t min_free;  /* to leave on the file system, or TC_TENTH_OF_DISK */
};

struct tc_store;

/* For buffer 0 of SPOOL, which outlives the store. */
struct tc_store *tc_store_create(struct tc_spool *spool, uint32_t cpus, uint32_t page_size,
				 const struct tc_disk_limits *limits, struct tc_error *err);
void tc_store_free(struct tc_store *store);

/* SIZE is whole pages. Past `max_bytes` it keeps those that fit and fails with EDQUOT. */
int tc_store_add(struct tc_store *store, uint32_t cpu, const void *pages, size_t size,
		 struct tc_error *err);
/* The same for one page of another buffer of the spool. */
int tc_store_add_to_buffer(struct tc_store *store, size_t buffer, uint32_t cpu, const void *page,
			   struct tc_error *err);

/* The worst that has kept pages out. */
enum tc_store_state {
	TC_STORE_WHOLE,
	TC_STORE_AT_LIMIT, /* `max_bytes` */
	TC_STORE_FAILED,
};

enum tc_store_state tc_store_state(const struct tc_store *store);

/* Fails with ENOSPC if the file system of PATH has less than `min_free`. */
int tc_check_free_space(const char *path, const struct tc_disk_limits *limits,
			struct tc_error *err);

/* How many descriptors, up to one for each, the channels of so many CPUs are sure to leave. */
uint32_t tc_store_spare_descriptors(uint32_t cpus);
