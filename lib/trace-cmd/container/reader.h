/*
 * Reads a trace.dat of version 6 or 7 through one descriptor. A damaged file opens if any of its
 * events can still be read. Errors name the file.
 */
#pragma once

#include "base/metadata.h"
#include "container/format.h"

struct tc_reader;

struct tc_reader *tc_reader_open(const char *path, struct tc_error *err);
/* FD stays the caller's, and its position is not used. NAME is for messages. */
struct tc_reader *tc_reader_open_fd(int fd, const char *name, struct tc_error *err);
/* After its cursors. */
void tc_reader_free(struct tc_reader *reader);

/*
 * Fails with the first damage that was passed over, its offset and its cause. Ask last: a deferred
 * part that is damaged loads as empty, and is noted here.
 */
int tc_reader_check(const struct tc_reader *reader, struct tc_error *err);

/* The file was made from another, in which DAMAGE was passed over. That counts as the first. */
void tc_reader_blame(struct tc_reader *reader, const struct tc_error *damage);

/* Lends the path or name that it was opened with. */
const char *tc_reader_name(const struct tc_reader *reader);
/* Lent. Kallsyms, BTF and modules are deferred. */
struct tc_metadata *tc_reader_metadata(struct tc_reader *reader);
struct tc_file_format tc_reader_format(const struct tc_reader *reader);

/* Buffer 0 is always the top one, even if it is empty. */
size_t tc_reader_buffer_count(const struct tc_reader *reader);
const struct tc_buffer_info *tc_reader_buffer(const struct tc_reader *reader, size_t buffer);

/* Whether the buffer holds a latency tracer's text, in place of pages. */
bool tc_reader_is_text(const struct tc_reader *reader, size_t buffer);
/* Appends that text; after a failure, as much of it as could be read. */
int tc_reader_text(struct tc_reader *reader, size_t buffer, struct tc_buf *out,
		   struct tc_error *err);

/* Where one CPU's pages lie in the file, as stored. The size is 0 if it has none. */
struct tc_span {
	uint64_t offset, size;
};

struct tc_span tc_reader_span(const struct tc_reader *reader, size_t buffer, uint32_t cpu);

/*
 * A cursor over the pages of one CPU. Cursors are independent, even on one CPU: each may be used
 * from its own thread. One holds no pages itself, and costs about a hundred bytes until it seeks.
 */
struct tc_pages;

/* Neighbouring whole pages. The caller owns it, starts it zeroed and frees `bytes`. */
struct tc_page_run {
	struct tc_buf bytes;
	size_t count;
	uint64_t first; /* the number of its first page, counted from 0 on its CPU */
	/*
	 * Names the run's first byte; byte N is offset + N. It is unique in the file, the same on
	 * every opening, below 2^63 and not 0. Without compression it is the place in the file.
	 */
	uint64_t offset;
	uint64_t stored_at; /* the place in the file of the run or its chunk, for messages */
};

struct tc_pages *tc_pages_open(struct tc_reader *reader, size_t buffer, uint32_t cpu,
			       struct tc_error *err);
void tc_pages_free(struct tc_pages *pages);

/*
 * Replaces RUN's contents with the next pages and returns 1, or 0 at the end. Runs are smaller in
 * files with many CPUs. After -1 the cursor stands past the damage, so the caller may go on.
 */
int tc_pages_next(struct tc_pages *pages, struct tc_page_run *run, struct tc_error *err);

/* The pages that can be reached. With compression, the first call reads every chunk's header. */
uint64_t tc_pages_count(struct tc_pages *pages);
/* The next run starts with this page, and is short, so that bisecting is cheap. */
void tc_pages_seek(struct tc_pages *pages, uint64_t page);
/* How much of the CPU's span lies behind the cursor, in bytes. */
uint64_t tc_pages_passed(const struct tc_pages *pages);

struct tc_page_place {
	size_t buffer;
	uint32_t cpu;
	uint64_t page;
	uint32_t within; /* bytes into that page */
};

/* The page that holds OFFSET, which is from a tc_page_run of this buffer and CPU. */
uint64_t tc_reader_page_at(const struct tc_reader *reader, size_t buffer, uint32_t cpu,
			   uint64_t offset);
/* Where an offset of a tc_page_run leads; false if it is not one. */
bool tc_reader_locate(const struct tc_reader *reader, uint64_t offset, struct tc_page_place *place);
