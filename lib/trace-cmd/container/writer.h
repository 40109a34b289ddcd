/*
 * Writes a trace.dat of version 6 or 7, in the byte order of its metadata. All that describes the
 * trace comes before the pages, so a file that is cut later stays readable up to the cut.
 */
#pragma once

#include "base/metadata.h"
#include "container/format.h"

#define TC_AMENDMENT_OVERHEAD 6

struct tc_writer;

struct tc_writer_plan {
	struct tc_file_format format;
	struct tc_metadata *meta;
	const struct tc_metadata *more; /* may be NULL; its options follow those of `meta` */
	/* In any order. A file always gets a top buffer: an empty one if none is named "". */
	const struct tc_buffer_info *buffers;
	size_t buffer_count;
	/* NULL, or for each buffer a latency tracer's text, or an empty one if it has pages. */
	const struct tc_buf *texts;
	/*
	 * Bytes kept for tc_writer_amend: for each option, its payload and TC_AMENDMENT_OVERHEAD.
	 */
	uint32_t amendment_room;
	unsigned threads; /* for compression; 0 is 1 */
};

/* Whether the format can hold these buffers. tc_writer_start asks too. */
int tc_writer_check(struct tc_file_format format, const struct tc_buffer_info *buffers,
		    size_t buffer_count, struct tc_error *err);

/* FD is an empty regular file, and stays the caller's. The plan is needed only during this call. */
struct tc_writer *tc_writer_start(int fd, const char *name, const struct tc_writer_plan *plan,
				  struct tc_error *err);
void tc_writer_free(struct tc_writer *writer);

/*
 * Adds whole pages. Buffers come in the plan's order and their CPUs ascending; any may be left out.
 */
int tc_writer_add_pages(struct tc_writer *writer, size_t buffer, uint32_t cpu, const void *pages,
			size_t size, struct tc_error *err);

/* Adds an option that was not known at the start. */
int tc_writer_amend(struct tc_writer *writer, uint16_t id, const struct tc_buf *payload,
		    struct tc_error *err);

/* Makes the file whole, and gives its size if SIZE is not NULL. It does not sync. */
int tc_writer_end(struct tc_writer *writer, uint64_t *size, struct tc_error *err);

/* Writes out every page added so far, and appends to STATE what tc_writer_resume needs. */
int tc_writer_checkpoint(struct tc_writer *writer, struct tc_buf *state, struct tc_error *err);
/* Goes on from a checkpoint, dropping whatever was written to FD after it. */
struct tc_writer *tc_writer_resume(int fd, const char *name, const struct tc_buf *state,
				   struct tc_error *err);
