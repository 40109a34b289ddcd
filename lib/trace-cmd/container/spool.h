/*
 * A recording on its way to becoming a file: the metadata, and one run of raw pages for each CPU of
 * each buffer. All of it is on disk from the start, so that it outlives the processes that wrote
 * it.
 */
#pragma once

#include "base/metadata.h"
#include "base/sink.h"

struct tc_spool;

struct tc_spool_options {
	const char *output;
	const char *temp_dir;	 /* NULL: beside the output */
	unsigned file_version;	 /* 6 or 7; 0 is 7 */
	const char *compression; /* "none", "zlib", "zstd"; NULL or "any" is the best */
	bool never_replace;	 /* take a free name near `output`, instead of moving it to .old */
	mode_t mode;		 /* of the files made from it; 0: private, as a recovered one is */
	uint64_t bytes_per_cpu;	 /* not 0: keep only about the newest so many */
};

/* Checks the options, and that the output can be written, before anything is recorded. */
struct tc_spool *tc_spool_create(const struct tc_spool_options *options,
				 const struct tc_buffer_info *buffers, size_t buffer_count,
				 struct tc_error *err);
/*
 * Opens what a dead process left at PATH. It fails with EBUSY while the spool's creator lives, or
 * any process forked from it that has not run another program.
 */
struct tc_spool *tc_spool_open(const char *path, struct tc_error *err);
/* Leaves what is on disk. */
void tc_spool_free(struct tc_spool *spool);
/* Removes what is on disk, for a recording that never began. */
void tc_spool_discard(struct tc_spool *spool);

bool tc_is_spool_name(const char *path);
/* Adds the path of each spool in FOLDER, or of those that no living process holds, by name. */
int tc_spool_find(const char *folder, bool only_abandoned, struct tc_strings *paths,
		  struct tc_error *err);

/* Lends the path that tc_spool_open takes: a folder, OUTPUT.spool-XXXXXX. */
const char *tc_spool_path(const struct tc_spool *spool);
/* Lends the path of the file to be. It follows a spool that was moved from beside it. */
const char *tc_spool_output(const struct tc_spool *spool);
int tc_spool_set_output(struct tc_spool *spool, const char *output, bool never_replace,
			struct tc_error *err);

/* False if the recording died before it began: there is nothing to finish, so discard it. */
bool tc_spool_has_metadata(const struct tc_spool *spool);
/* The bytes of pages that have arrived and are not yet in a finished file. It reads the folder. */
uint64_t tc_spool_size(struct tc_spool *spool);

/* Replaces the stored metadata in one step. */
int tc_spool_save_metadata(struct tc_spool *spool, struct tc_metadata *meta, struct tc_error *err);
/* Replaces only the options, which is cheap enough to do while recording. */
int tc_spool_save_options(struct tc_spool *spool, const struct tc_metadata *meta,
			  struct tc_error *err);
/*
 * Also sets room aside for metadata that will grow by SIZE bytes before the end, if the disk has
 * it. Without that, a file that is finished on a full disk may get only the stored symbols and
 * types.
 */
void tc_spool_expect_metadata(struct tc_spool *spool, uint64_t size);
/* Fills the empty META. */
int tc_spool_load_metadata(struct tc_spool *spool, struct tc_metadata *meta, struct tc_error *err);
/* Stores a latency tracer's text as the buffer's contents, in place of pages. */
int tc_spool_save_text(struct tc_spool *spool, size_t buffer, const struct tc_buf *text,
		       struct tc_error *err);

/* Whether a buffer has neither pages nor text, as when a latency tracer's recording was killed. */
bool tc_spool_awaits_text(struct tc_spool *spool, size_t buffer);

/*
 * Makes the empty file OUTPUT.cpu0 beside the spool, and it goes with the spool. Scripts take it
 * for the sign that tracing is on, since upstream keeps its pages under that name.
 */
void tc_spool_mark_started(const struct tc_spool *spool);

/*
 * These make a file of one moment while the recorders go on, in the spool's creator. From
 * tc_spool_hold, `bytes_per_cpu` drops nothing. tc_spool_hold_until then ends a run at position END
 * for whoever makes the file, and lets the bound apply again to the pages after it.
 */
void tc_spool_hold(struct tc_spool *spool);
void tc_spool_hold_until(struct tc_spool *spool, size_t buffer, uint32_t cpu, uint64_t end);
void tc_spool_let_go(struct tc_spool *spool);

/*
 * Reads whole pages from byte AT of a CPU's run, and returns their size: perhaps less than SIZE,
 * and 0 at the end. It fails with ENOENT for pages that were dropped or rotated away.
 */
ssize_t tc_spool_read(struct tc_spool *spool, size_t buffer, uint32_t cpu, uint64_t at, void *data,
		      size_t size, struct tc_error *err);

/*
 * Opens one CPU's run for appending, in the spool's creator or any process forked from it, one at a
 * time. Heed the sink's `room`: a run is a series of small files. Close it before freeing the
 * spool.
 */
int tc_spool_open_sink(struct tc_spool *spool, size_t buffer, uint32_t cpu, struct tc_sink *sink,
		       struct tc_error *err);
void tc_spool_close_sink(struct tc_sink *sink);
