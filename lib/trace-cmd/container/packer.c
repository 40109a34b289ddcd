#include "container/packer.h"

#include <pthread.h>

#include "container/layout.h"

static void *pack_share(void *context)
{
	struct tc_packer *packer = context;

	for (size_t at = 0; at < packer->size; at += packer->chunk_size)
		tc_codec_add_block(&packer->codec, packer->plain + at,
				   TC_MIN(packer->chunk_size, packer->size - at), &packer->blocks);
	return NULL;
}

void tc_pack_batch(struct tc_packer *packers, unsigned count, const struct tc_buf *batch,
		   size_t chunk_size)
{
	const size_t share = (size_t)tc_round_up(batch->size, chunk_size * count) / count;
	pthread_t threads[TC_MAX_PACKERS];
	bool started[TC_MAX_PACKERS];

	for (unsigned i = 0; i < count; i++) {
		const size_t at = TC_MIN(i * share, batch->size);

		packers[i].plain = batch->data + at;
		packers[i].size = TC_MIN(share, batch->size - at);
		packers[i].chunk_size = chunk_size;
		packers[i].blocks.size = 0;
		started[i] = i && packers[i].size &&
			     pthread_create(&threads[i], NULL, pack_share, &packers[i]) == 0;
	}
	for (unsigned i = 0; i < count; i++) {
		if (started[i])
			pthread_join(threads[i], NULL);
		else
			pack_share(&packers[i]);
	}
}
