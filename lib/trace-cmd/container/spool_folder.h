/* The inside of a spool, for its own files and for whoever finishes it. */
#pragma once

#include <dirent.h>
#include <limits.h>

#include "container/format.h"
#include "container/spool.h"

#define TC_SPOOL_DRAFT "draft"
#define TC_SPOOL_PROGRESS "progress"
#define TC_SPOOL_RESERVE "reserve"
#define TC_SPOOL_SEGMENT "pages."

/* Of one run, in memory that forked processes share. */
struct tc_run_state {
	_Atomic uint64_t begun; /* segments */
	/* While it is held, the bound on its size spares the segments before this position. */
	_Atomic uint64_t held_end;
	_Atomic bool held;
	uint64_t first_held; /* a segment's number */
};

struct tc_spool {
	int dir; /* it carries the lock */
	char path[PATH_MAX];
	char output[PATH_MAX];
	bool never_replace;
	mode_t mode;
	struct tc_file_format format;
	uint64_t bytes_per_cpu;
	uint64_t created; /* by tc_monotonic_ns; 0 if a process that died made it */

	struct tc_buffer_info *buffers;
	size_t buffer_count;
	/* A run is the pages of one CPU of one buffer. They are numbered by buffer, then CPU. */
	size_t *first_run; /* of each buffer */
	size_t run_count;
	struct tc_run_state *runs; /* NULL if the spool was opened */
	struct tc_buf description; /* as stored; the buffers' strings point into it */
};

/* spool.c. DURABLE makes the new contents survive a power cut. */
int tc_spool_put(struct tc_spool *spool, const char *name, const struct tc_buf *bytes, bool durable,
		 struct tc_error *err);
/* OUT stays empty if there is no such file. */
int tc_spool_get(struct tc_spool *spool, const char *name, struct tc_buf *out,
		 struct tc_error *err);

int tc_spool_load_text(struct tc_spool *spool, size_t buffer, struct tc_buf *text,
		       struct tc_error *err);
/* Opens the folder for reading its names; NULL with errno set. */
DIR *tc_spool_list(const struct tc_spool *spool);
/* Removes the spool's own files, in an order that a kill may interrupt. */
void tc_spool_remove(struct tc_spool *spool);

/* segments.c. A position in a run counts every byte since its start, whether still there or not. */
uint64_t tc_segment_size(const struct tc_spool *spool, size_t buffer);

struct tc_run_extent {
	uint64_t first, end; /* `end` may be within a page */
};

/* What each run has on disk now. The caller frees the array. */
struct tc_run_extent *tc_spool_survey(struct tc_spool *spool, struct tc_error *err);

/* Replaces OUT with the whole pages still there of the SIZE bytes at AT, all in one segment. */
int tc_segment_read(struct tc_spool *spool, size_t buffer, uint32_t cpu, uint64_t at, size_t size,
		    struct tc_buf *out, struct tc_error *err);
/* Removes the segments from the one that holds FROM up to the last that ends by TO. */
void tc_spool_release(struct tc_spool *spool, size_t buffer, uint32_t cpu, uint64_t from,
		      uint64_t to);
