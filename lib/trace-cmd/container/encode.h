/* Builds the beginning of a file in memory, for the writer and for the protocols. */
#pragma once

#include "container/codec.h"
#include "container/layout.h"

/* A failure to allocate shows in out->failed, which tc_encoder_end checks. */
struct tc_encoder {
	struct tc_buf *out; /* starts at the file's first byte */
	struct tc_metadata *meta;
	struct tc_file_format format;
	struct tc_codec codec;
	bool omits_clock; /* leaves out TC_OPTION_TRACECLOCK */

	/* Version 7. */
	struct tc_buf strings;
	size_t first_options_at;
	size_t block_at[TC_BLOCK_KINDS]; /* 0 if it was left out */
	uint16_t block_option[TC_BLOCK_KINDS];
	size_t section_at; /* of the one that is open */
};

void tc_encoder_start(struct tc_encoder *encoder, struct tc_metadata *meta,
		      struct tc_file_format format, struct tc_buf *out);
/* Frees the encoder, and returns RESULT unless memory ran out. */
int tc_encoder_end(struct tc_encoder *encoder, int result, struct tc_error *err);

void tc_encode_integer(struct tc_encoder *encoder, uint64_t value, size_t size);
/* Overwrites what was encoded at AT. */
void tc_encode_patch(struct tc_encoder *encoder, size_t at, uint64_t value, size_t size);

/* The initial header and the blocks of metadata. */
int tc_encode_blocks(struct tc_encoder *encoder, struct tc_error *err);

/* From the count of CPUs through the metadata's own options; the caller may add more. */
void tc_encode_options_start(struct tc_encoder *encoder, uint32_t cpus);
void tc_encode_options_end(struct tc_encoder *encoder);
void tc_encode_options_of(struct tc_encoder *encoder, const struct tc_metadata *meta);
/* Returns what tc_encode_option_end takes, once the payload has been added. */
size_t tc_encode_option_start(struct tc_encoder *encoder, uint16_t id);
void tc_encode_option_end(struct tc_encoder *encoder, size_t start);

/* Returns the id of a new description: TEXT, then NAME. */
uint32_t tc_encode_description(struct tc_encoder *encoder, const char *text, const char *name);
void tc_encode_section_start(struct tc_encoder *encoder, uint16_t id, bool compressed,
			     uint32_t description);
void tc_encode_section_end(struct tc_encoder *encoder);
/* Comes after the last description. */
void tc_encode_strings(struct tc_encoder *encoder);

void tc_encode_section_header(struct tc_buf *out, bool big_endian, uint16_t id, bool compressed,
			      uint32_t description);
