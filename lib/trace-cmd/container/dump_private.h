/* What the files of the dump share. It goes through a file that tc_contents_read has judged. */
#pragma once

#include "base/cursor.h"
#include "container/contents.h"
#include "container/dump.h"

struct tc_dumping {
	struct tc_contents contents;
	unsigned parts;
	struct tc_buf *out;
	struct tc_buf strings;
	/* The blocks that options have pointed to, in that order. */
	const struct tc_block_kind *blocks[TC_BLOCK_KINDS];
	size_t block_count;
};

/* Prints only if one of PARTS was asked for. */
void tc_dump_say(struct tc_dumping *dump, unsigned parts, const char *format, ...) TC_PRINTF(3, 4);
void tc_dump_section(struct tc_dumping *dump, unsigned parts, const struct tc_section *section);

void tc_dump_option(struct tc_dumping *dump, uint16_t id, const struct tc_buf *payload);
