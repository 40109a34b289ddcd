/* A head that any release of upstream takes without complaint. */
#pragma once

#include "container/head.h"

/* As tc_head_encode, with this PAGE_SIZE and without our own options, which an update can carry. */
int tc_peer_head_encode(struct tc_metadata *meta, uint32_t page_size, enum tc_head_form form,
			enum tc_compression compression, struct tc_buf *out, struct tc_error *err);
/* Loads every deferred part, which takes a while. */
int tc_peer_head_prepare(struct tc_metadata *meta, struct tc_error *err);
