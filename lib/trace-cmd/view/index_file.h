/*
 * The file that holds a view's index, as blobs. It has no name until it is whole; then
 * it goes into the user's cache, under the identity of the traces and of this build.
 */
#pragma once

#include <limits.h>
#include <time.h>

#include "container/codec.h"
#include "stream/stream.h"

/* So many indexes are kept; the least recently used goes first. */
#define TC_CACHED_INDEXES 16

struct tc_blob {
	uint64_t offset;
	uint32_t size;
	uint32_t plain_size; /* 0 if it is not compressed */
};

struct tc_index_file {
	int fd;
	uint64_t size;
	struct tc_codec codec;
	char path[PATH_MAX]; /* in the cache; empty if it cannot go there */
};

/*
 * Appends what changes whenever the file at PATH does. False if that is no regular file, or if it
 * has changed since the time OPENED, if given: what was read then may be something else.
 */
bool tc_identify_file(const char *path, const struct timespec *opened, struct tc_buf *identity);

/*
 * IDENTITY is all that the index depends on, or empty if that is not known. If a whole index is
 * cached, appends its root to ROOT. Close the store after a failure too.
 */
int tc_index_file_open(struct tc_index_file *store, const struct tc_buf *identity,
		       struct tc_buf *root, struct tc_error *err);
void tc_index_file_close(struct tc_index_file *store);

int tc_index_file_put(struct tc_index_file *store, const struct tc_buf *data, bool compress,
		      struct tc_blob *blob, struct tc_error *err);
/* Fills the empty OUT. */
int tc_index_file_get(struct tc_index_file *store, struct tc_blob blob, struct tc_buf *out,
		      struct tc_error *err);
/* Adds ROOT, which leads to all other blobs, and caches the file. Nothing is lost if that fails. */
void tc_index_file_keep(struct tc_index_file *store, const struct tc_buf *root);
