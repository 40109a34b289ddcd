/* Compressed blocks: a packed size, a plain size, and one zstd frame or zlib stream. */
#pragma once

#include "base/buf.h"
#include "container/format.h"

/* For one thread at a time. Set the first two members and zero the rest. */
struct tc_codec {
	enum tc_compression compression;
	bool big_endian;
	struct ZSTD_CCtx_s *packer;
	struct ZSTD_DCtx_s *unpacker;
};

void tc_codec_free(struct tc_codec *codec);

/* Appends a whole block. A failure sets out->failed. */
void tc_codec_add_block(struct tc_codec *codec, const void *plain, size_t size, struct tc_buf *out);

/*
 * Appends exactly PLAIN_SIZE bytes, from what follows a block's sizes. The error is only a cause.
 */
int tc_codec_unpack(struct tc_codec *codec, const struct tc_buf *packed, size_t plain_size,
		    struct tc_buf *out, struct tc_error *err);

#define TC_CODEC_SIGNATURE_SIZE 4

/* Whether compressed data can start with these bytes. */
bool tc_codec_recognises(enum tc_compression compression,
			 const uint8_t start[static TC_CODEC_SIGNATURE_SIZE]);
