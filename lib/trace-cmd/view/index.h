/*
 * What lets the viewer show any window of any trace at once. One pass cuts the trace into chunks of
 * events. Each has the model's state at its start, from which its exact lanes can be made again,
 * and a coarse tile; each eight tiles have a coarser one above them. A slice that began in an
 * earlier chunk than it ends in is kept apart, so every other lies within its own.
 */
#pragma once

#include "view/index_file.h"
#include "view/painter.h"

#define TC_INDEX_LEVELS 4
#define TC_INDEX_FAN_BITS 3
#define TC_CHUNK_EVENTS 128000
/* A coarse tile is good enough while it is no wider than so many pixels. */
#define TC_TILE_PIXELS 800
#define TC_OVERVIEW_PIXELS 4096

struct tc_index_chunk {
	uint64_t start;
	struct tc_blob state; /* none for the first */
};

struct tc_index {
	struct tc_stream *stream;
	struct tc_selection *selection; /* what the lanes show; NULL for everything */
	struct tc_extent extent;
	uint64_t chunk_events;
	struct tc_index_file store;

	struct tc_legend legend;
	TC_ARRAY(struct tc_index_chunk)
	chunks; /* the last is still to be read, unless the index is whole */
	TC_ARRAY(struct tc_blob) tiles[TC_INDEX_LEVELS]; /* one that was not stored has no size */
	struct tc_tile crossing;
	bool is_whole;
	bool has_one_tile; /* growing[0] covers all chunks, and none is stored */

	/* Of the pass. */
	struct tc_model *model;
	bool model_is_lent;
	struct tc_painter painter;
	struct tc_tile growing[TC_INDEX_LEVELS];

	TC_ARRAY(struct tc_loaded_tile *) loaded; /* the most recently used last */
};

/*
 * STREAM, which has not been walked, is the index's to use from now on. IDENTITY is as for
 * tc_index_file_open. CHUNK_EVENTS may be 0. Close it after a failure too.
 */
int tc_index_open(struct tc_index *index, struct tc_stream *stream, const struct tc_buf *identity,
		  uint64_t chunk_events, struct tc_error *err);
void tc_index_close(struct tc_index *index);

/* Reads one more chunk. */
int tc_index_advance(struct tc_index *index, struct tc_error *err);
/*
 * Makes the whole index of a stream that has none, in one walk with the observers that MODEL has
 * already. It runs that model to its finish. Its only coarse view is one of TC_OVERVIEW_PIXELS for
 * the model's chosen span, which costs far less than all levels.
 */
int tc_index_share_pass(struct tc_index *index, struct tc_model *model, struct tc_error *err);
/* Reads on until it has the starts of so many chunks after that of TIME, or is whole. */
int tc_index_reach(struct tc_index *index, uint64_t time, size_t chunks, struct tc_error *err);
/* Leaves the stream and its files to the caller, until the index is next used. */
void tc_index_pause(struct tc_index *index);

/* How many chunks have been read, and the time up to which they reach. */
static inline size_t tc_index_chunks(const struct tc_index *index)
{
	return index->tiles[0].count;
}

static inline uint64_t tc_index_start_of(const struct tc_index *index, size_t chunk)
{
	return chunk < index->chunks.count ? index->chunks.items[chunk].start : UINT64_MAX;
}

/* The latest chunk that starts by TIME. */
size_t tc_index_chunk_at(const struct tc_index *index, uint64_t time);

/*
 * Makes a model for the caller's own walk, which SELECTION, if any, must outlive. Once its
 * observers are added, tc_index_seek takes it to the start of a chunk. Free it before the index is
 * used again.
 */
struct tc_model *tc_index_model(struct tc_index *index, struct tc_selection *selection,
				struct tc_error *err);
int tc_index_seek(struct tc_index *index, struct tc_model *model, size_t chunk,
		  struct tc_error *err);

struct tc_window {
	uint64_t from, to;
	uint64_t pixel;	      /* its width in time; 0 for exact slices */
	const uint64_t *keys; /* of the lanes wanted; NULL for all */
	size_t key_count;
};

/* Fills the zeroed TILE with the slices that touch the window. */
int tc_index_window(struct tc_index *index, const struct tc_window *window, struct tc_tile *tile,
		    struct tc_error *err);
void tc_index_unload(struct tc_index *index, size_t most_bytes);
