/* The beginning of a file that is being written, and the places in it to be filled in later. */
#pragma once

#include "container/writer.h"

struct tc_outline_buffer {
	uint32_t page_size;
	uint32_t cpus;	      /* 0 if it holds text */
	uint32_t description; /* version 7: of its section */
	uint64_t pointer_at;  /* version 7: where the offset of that section goes */
	uint64_t table_at;    /* where the offset and size of CPU 0 go */
};

struct tc_outline {
	/* The plan's, and then the top one if the plan has none. */
	struct tc_outline_buffer *buffers;
	size_t buffer_count;
	/* The padding option that amendments replace: its place, and the size of its payload. */
	uint64_t padding_at;
	uint32_t padding_size;
};

/* Fills the empty OUTLINE, whose `buffers` the caller frees, and the empty OUT. */
int tc_outline_make(const struct tc_writer_plan *plan, struct tc_outline *outline,
		    struct tc_buf *out, struct tc_error *err);
