#include "container/codec.h"

#include <zlib.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/huge.h"
#include "container/layout.h"

/* On trace data, higher levels cost much time and save little. */
#define ZSTD_LEVEL 1
/* On pages this is no slower than the level's own, and a little smaller. */
#define ZSTD_SHORTEST_MATCH 7
#define ZLIB_LEVEL 3

void tc_codec_free(struct tc_codec *codec)
{
	ZSTD_freeCCtx(TC_TAKE(codec->packer));
	ZSTD_freeDCtx(TC_TAKE(codec->unpacker));
}

/* The packed size, or 0. */
static size_t pack(struct tc_codec *codec, const void *plain, size_t size, void *to, size_t room)
{
	size_t packed;

	if (codec->compression == TC_COMPRESSION_ZLIB) {
		uLongf length = room;

		return compress2(to, &length, plain, size, ZLIB_LEVEL) == Z_OK ? length : 0;
	}
	if (!codec->packer) {
		codec->packer = ZSTD_createCCtx();
		if (!codec->packer)
			return 0;
		ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_compressionLevel, ZSTD_LEVEL);
		ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_minMatch, ZSTD_SHORTEST_MATCH);
		/* So that damage is noticed, rather than read as other events. */
		ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_checksumFlag, 1);
	}
	packed = ZSTD_compress2(codec->packer, to, room, plain, size);
	return ZSTD_isError(packed) ? 0 : packed;
}

void tc_codec_add_block(struct tc_codec *codec, const void *plain, size_t size, struct tc_buf *out)
{
	const size_t room = TC_MAX(ZSTD_compressBound(size), compressBound(size));
	char *block = size <= INT32_MAX ? tc_buf_reserve(out, TC_BLOCK_HEADER_SIZE + room) : NULL;
	const size_t packed =
		block ? pack(codec, plain, size, block + TC_BLOCK_HEADER_SIZE, room) : 0;

	if (!packed) {
		out->failed = true;
		return;
	}
	tc_store(block, 4, codec->big_endian, packed);
	tc_store(block + 4, 4, codec->big_endian, size);
	out->size += TC_BLOCK_HEADER_SIZE + packed;
}

int tc_codec_unpack(struct tc_codec *codec, const struct tc_buf *packed, size_t plain_size,
		    struct tc_buf *out, struct tc_error *err)
{
	char *to = tc_buf_reserve(out, plain_size);
	const char *problem;
	size_t size;

	if (!to)
		return tc_fail_memory(err);
	tc_expect_filled(to, plain_size);
	if (codec->compression == TC_COMPRESSION_ZLIB) {
		uLongf length = plain_size;
		const int result =
			uncompress((Bytef *)to, &length, (const Bytef *)packed->data, packed->size);

		problem = result == Z_OK ? NULL : zError(result);
		size = length;
	} else {
		if (!codec->unpacker)
			codec->unpacker = ZSTD_createDCtx();
		if (!codec->unpacker)
			return tc_fail_memory(err);
		size = ZSTD_decompressDCtx(codec->unpacker, to, plain_size, packed->data,
					   packed->size);
		problem = ZSTD_isError(size) ? ZSTD_getErrorName(size) : NULL;
	}
	if (problem)
		return tc_fail(err, EBADMSG, "compressed data does not unpack (%s)", problem);
	if (size != plain_size)
		return tc_fail(err, EBADMSG, "compressed data unpacks to %zu bytes instead of %zu",
			       size, plain_size);
	out->size += size;
	return 0;
}

bool tc_codec_recognises(enum tc_compression compression,
			 const uint8_t start[static TC_CODEC_SIGNATURE_SIZE])
{
	if (compression == TC_COMPRESSION_ZLIB)
		return (start[0] & 0x0f) == Z_DEFLATED && tc_load16(start, true) % 31 == 0;
	return tc_load32(start, false) == ZSTD_MAGICNUMBER;
}
