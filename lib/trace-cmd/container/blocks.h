/* The blocks of metadata and the options, which both file versions have. */
#pragma once

#include "container/contents.h"

int tc_read_block(struct tc_contents *contents, const struct tc_block_kind *kind,
		  struct tc_scan *scan, struct tc_error *err);
/* Reads the block that contents->blocks locates, if there is one. */
int tc_load_block(struct tc_contents *contents, const struct tc_block_kind *kind,
		  struct tc_error *err);
/* Starts SCAN on a section's plain body, which STORAGE holds if it had to be unpacked. */
int tc_open_section(struct tc_contents *contents, const struct tc_section *section,
		    struct tc_scan *scan, struct tc_buf *storage, struct tc_error *err);
/* Appends the compressed block that SCAN stands at, refusing more than LIMIT bytes. */
int tc_unpack_block(struct tc_contents *contents, struct tc_scan *scan, uint64_t limit,
		    struct tc_buf *out, struct tc_error *err);
/* Takes in the SIZE bytes of an option that does not point into the file. */
int tc_read_plain_option(struct tc_contents *contents, uint16_t id, uint32_t size,
			 struct tc_scan *scan, struct tc_error *err);
