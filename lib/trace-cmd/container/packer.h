/* Compresses pages into chunks, on several threads, and gives the chunks back in order. */
#pragma once

#include "container/codec.h"

struct tc_packer;

/* THREADS counts the caller's, which compresses whenever it would have to wait. */
struct tc_packer *tc_packer_new(enum tc_compression compression, bool big_endian, unsigned threads,
				struct tc_error *err);
void tc_packer_free(struct tc_packer *packer);

/* Lends the pages of the next chunk, for the caller to add to. */
struct tc_buf *tc_packer_pages(struct tc_packer *packer);
/* Ends that chunk, unless it is empty. tc_packer_take must then be called until it gives NULL. */
void tc_packer_submit(struct tc_packer *packer);
/*
 * Lends the oldest chunk as a block, which may have `failed`. NULL if there is none or, without
 * ALL, if it is not ready and there is room to go on.
 */
const struct tc_buf *tc_packer_take(struct tc_packer *packer, bool all);
