/* What the reader's own files share. */
#pragma once

#include <pthread.h>

#include "container/contents.h"

/* Much larger than a cursor, so cursors borrow one for each chunk. */
struct tc_unpacker {
	struct tc_codec codec;
	struct tc_buf packed;
	struct tc_unpacker *next;
};

struct tc_reader {
	char *name;
	struct tc_contents contents;
	uint8_t kernel_long_size;

	pthread_mutex_t lock; /* for `idle` */
	struct tc_unpacker *idle;
};

/* NULL if that CPU has no pages. */
const struct tc_stored_cpu *tc_reader_cpu(const struct tc_reader *reader, size_t buffer,
					  uint32_t cpu);
/* The tc_page_run offset of its first page. */
uint64_t tc_reader_base_offset(const struct tc_reader *reader, const struct tc_stored_cpu *cpu);
