#include "remote/peer_head.h"

int tc_peer_head_prepare(struct tc_metadata *meta, struct tc_error *err)
{
	for (enum tc_part part = 0; part < TC_PART_COUNT; part++)
		if (!tc_metadata_part(meta, part, err))
			return -1;
	return 0;
}

int tc_peer_head_encode(struct tc_metadata *meta, uint32_t page_size, enum tc_head_form form,
			enum tc_compression compression, struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO_FREE struct tc_option *known =
		tc_allocate((meta->options.count + 1) * sizeof(*known), err);
	struct tc_metadata view; /* it owns nothing, so it must have nothing left to load */

	if (!known || tc_peer_head_prepare(meta, err))
		return -1;
	view = *meta;
	view.page_size = page_size;
	view.options.items = known;
	view.options.count = 0;
	for (size_t i = 0; i < meta->options.count; i++)
		if (meta->options.items[i].id < TC_OPTION_CUT_SHORT)
			known[view.options.count++] = meta->options.items[i];
	return tc_head_encode(&view, form, compression, out, err);
}
