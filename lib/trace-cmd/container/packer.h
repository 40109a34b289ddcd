/* Compresses a batch of pages into chunks, on several threads. */
#pragma once

#include <pthread.h>

#include "container/codec.h"

#define TC_MAX_PACKERS 16

/* One thread's share of a batch. Its `blocks` are the result. */
struct tc_packer {
	struct tc_codec codec;
	const char *plain;
	size_t size, chunk_size;
	struct tc_buf blocks;
	pthread_t thread;
	bool running;
};

/* With several packers the work goes on in the background, so BATCH must stay as it is. */
void tc_pack_start(struct tc_packer *packers, unsigned count, const struct tc_buf *batch,
		   size_t chunk_size);
/* Afterwards the blocks of all COUNT packers, in their order, hold the batch. */
void tc_pack_wait(struct tc_packer *packers, unsigned count);
