#include "container/packer.h"

#include "container/layout.h"

static void *pack_share(void *context)
{
	struct tc_packer *packer = context;

	for (size_t at = 0; at < packer->size; at += packer->chunk_size)
		tc_codec_add_block(&packer->codec, packer->plain + at,
				   TC_MIN(packer->chunk_size, packer->size - at), &packer->blocks);
	return NULL;
}

void tc_pack_start(struct tc_packer *packers, unsigned count, const struct tc_buf *batch,
		   size_t chunk_size)
{
	const size_t share = (size_t)tc_round_up(batch->size, chunk_size * count) / count;

	for (unsigned i = 0; i < count; i++) {
		const size_t at = TC_MIN(i * share, batch->size);

		packers[i].plain = batch->data + at;
		packers[i].size = TC_MIN(share, batch->size - at);
		packers[i].chunk_size = chunk_size;
		packers[i].blocks.size = 0;
		packers[i].running =
			count > 1 && packers[i].size &&
			pthread_create(&packers[i].thread, NULL, pack_share, &packers[i]) == 0;
		if (!packers[i].running)
			pack_share(&packers[i]);
	}
}

void tc_pack_wait(struct tc_packer *packers, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		if (packers[i].running)
			pthread_join(packers[i].thread, NULL);
		packers[i].running = false;
	}
}
