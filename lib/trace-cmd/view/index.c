/* The pass that makes the index. */
#include "view/index.h"

#include "stream/lost.h"
#include "view/packed_tile.h"

/* A stored tile has between so many cells and twice as many. */
#define CELLS_PER_TILE 512
/* Two can begin in a cell, if the second is long. */
#define SLICES_PER_LANE (4 * CELLS_PER_TILE)
#define SLICES_PER_TILE 400000
/* A smaller trace is read again sooner than its index would be missed. */
#define CHUNKS_WORTH_CACHING 5

static void encode_root(const struct tc_index *index, struct tc_buf *out)
{
	tc_legend_encode(&index->legend, out);
	TC_ARRAY_ENCODE(out, &index->chunks);
	for (size_t level = 0; level < TC_INDEX_LEVELS; level++)
		TC_ARRAY_ENCODE(out, &index->tiles[level]);
	tc_tile_pack(&index->crossing, out);
}

static bool decode_root(struct tc_index *index, const struct tc_buf *root)
{
	struct tc_cursor in = tc_cursor(root->data, root->size, false);
	TC_AUTO(tc_packed_tile_free) struct tc_packed_tile crossing = { 0 };
	bool sound = tc_legend_decode(&index->legend, &in) && TC_ARRAY_DECODE(&in, &index->chunks);

	for (size_t level = 0; sound && level < TC_INDEX_LEVELS; level++)
		sound = TC_ARRAY_DECODE(&in, &index->tiles[level]);
	tc_buf_add(&crossing.data, root->data + root->size - tc_cursor_left(&in),
		   tc_cursor_left(&in));
	sound = sound && !crossing.data.failed && tc_packed_tile_open(&crossing) &&
		tc_map_reserve(&index->crossing.lanes, crossing.lanes.count);
	for (size_t i = 0; sound && i < crossing.lanes.capacity; i++)
		if (crossing.lanes.slots[i].value)
			tc_packed_tile_copy(&crossing, crossing.lanes.slots[i].key, 0, UINT64_MAX,
					    0, &index->crossing);
	return sound && !index->crossing.failed;
}

int tc_index_open(struct tc_index *index, struct tc_stream *stream, const struct tc_buf *identity,
		  uint64_t chunk_events, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf root = { 0 };
	struct tc_model *model;
	int result;

	*index = (struct tc_index){ stream, NULL, tc_stream_whole_extent(stream),
				    chunk_events ? chunk_events : TC_CHUNK_EVENTS, .store.fd = -1 };
	if (tc_stream_trace_count(stream) > TC_VIEW_MOST_MACHINES)
		return tc_fail(err, E2BIG, "at most %d files can be viewed together",
			       TC_VIEW_MOST_MACHINES);
	if (tc_index_file_open(&index->store, identity, &root, err))
		return -1;
	if (root.size)
		return (index->is_whole = decode_root(index, &root)) ? 0 : tc_fail_memory(err);
	index->growing[0].most_per_lane = SLICES_PER_LANE;
	if (!(model = tc_model_new(stream, NULL, err)))
		return -1;
	result = tc_legend_start(&index->legend, model, err);
	tc_model_free(model);
	return result || TC_PUSH(&index->chunks) ? result : tc_fail_memory(err);
}

/* The pass can take up again from the state that it saved last. */
void tc_index_pause(struct tc_index *index)
{
	struct tc_error why;

	if (!index->model)
		return;
	if (!index->model_is_lent)
		tc_model_free(index->model);
	index->model = NULL;
	tc_painter_free(&index->painter);
	if (!index->legend.damage.message[0] && tc_stream_check(index->stream, &why))
		index->legend.damage = why;
}

void tc_index_close(struct tc_index *index)
{
	if (!index->stream)
		return;
	tc_index_pause(index);
	tc_index_unload(index, 0);
	free((void *)index->loaded.items);
	for (size_t level = 0; level < TC_INDEX_LEVELS; level++) {
		tc_tile_free(&index->growing[level]);
		free(index->tiles[level].items);
	}
	tc_tile_free(&index->crossing);
	free(index->chunks.items);
	tc_legend_free(&index->legend);
	tc_index_file_close(&index->store);
}

size_t tc_index_chunk_at(const struct tc_index *index, uint64_t time)
{
	size_t low = 0, high = index->chunks.count;

	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		if (index->chunks.items[middle].start <= time)
			low = middle;
		else
			high = middle;
	}
	return low;
}

struct tc_model *tc_index_model(struct tc_index *index, struct tc_selection *selection,
				struct tc_error *err)
{
	tc_index_pause(index);
	return tc_model_new(index->stream, selection, err);
}

int tc_index_seek(struct tc_index *index, struct tc_model *model, size_t chunk,
		  struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf state = { 0 };

	if (tc_model_observe(model, &(struct tc_observer){ .subjects = TC_VIEW_SUBJECTS }, err) < 0)
		return -1;
	if (chunk)
		return tc_index_file_get(&index->store, index->chunks.items[chunk].state, &state,
					 err)
			       ? -1
			       : tc_model_restore(model, &state, err);
	tc_stream_seek(index->stream, 0);
	return 0;
}

static int start_painter(struct tc_index *index, struct tc_error *err)
{
	index->painter.legend = &index->legend;
	index->painter.tile = &index->growing[0];
	index->painter.earlier = &index->crossing;
	tc_painter_turn(&index->painter, tc_index_start_of(index, index->chunks.count - 1));
	return tc_painter_start(&index->painter, index->model, err);
}

static int resume_pass(struct tc_index *index, struct tc_error *err)
{
	if (!(index->model = tc_model_new(index->stream, index->selection, err)) ||
	    start_painter(index, err))
		return -1;
	return tc_index_seek(index, index->model, index->chunks.count - 1, err);
}

/* The time from the start of the tile that is growing at LEVEL to END. */
static uint64_t grown(const struct tc_index *index, size_t level, uint64_t end)
{
	const size_t first = index->tiles[level].count << (TC_INDEX_FAN_BITS * level);

	return end - TC_MIN(TC_MAX(tc_index_start_of(index, first), index->extent.first_time), end);
}

static unsigned shift_for(uint64_t length)
{
	return tc_shift_of(length / CELLS_PER_TILE);
}

/* Even with the whole trace in view, such a tile would be too wide to be used. */
static bool is_too_long(const struct tc_index *index, uint64_t length)
{
	return length > (index->extent.last_time - index->extent.first_time) / 2;
}

/* Stores the tile that has grown at each level that is full at time END. */
static int close_tiles(struct tc_index *index, uint64_t end, struct tc_error *err)
{
	if (index->has_one_tile) {
		tc_tile_thin(index->growing, SLICES_PER_TILE);
		index->growing[0].failed |= !TC_PUSH(&index->tiles[0]);
	}
	for (size_t level = 0; level < TC_INDEX_LEVELS && !index->has_one_tile; level++) {
		struct tc_tile *tile = &index->growing[level];
		const uint64_t length = grown(index, level, end);
		struct tc_blob *blob = TC_PUSH(&index->tiles[level]);
		TC_AUTO_BUF struct tc_buf data = { 0 };

		if (!blob || tile->failed)
			return tc_fail_memory(err);
		if (!is_too_long(index, length)) {
			tc_tile_coarsen(tile, shift_for(length));
			tc_tile_pack(tile, &data);
			if (tc_index_file_put(&index->store, &data, false, blob, err))
				return -1;
		}
		if (level + 1 < TC_INDEX_LEVELS &&
		    is_too_long(index, grown(index, level + 1, end))) {
			tc_tile_free(tile + 1);
		} else if (level + 1 < TC_INDEX_LEVELS) {
			tc_tile_append(tile + 1, tile, shift_for(grown(index, level + 1, end)));
			tc_tile_thin(tile + 1, SLICES_PER_TILE);
		}
		tc_tile_free(tile);
		if (index->tiles[level].count % (1 << TC_INDEX_FAN_BITS) && !index->is_whole)
			break;
	}
	return index->growing[0].failed || index->crossing.failed || index->legend.failed
		       ? tc_fail_memory(err)
		       : 0;
}

static int end_pass(struct tc_index *index, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf root = { 0 };
	struct tc_error why;

	index->is_whole = true;
	tc_painter_end(&index->painter, index->extent.last_time);
	if (tc_model_finish(index->model, err) || close_tiles(index, index->extent.last_time, err))
		return -1;
	tc_index_pause(index);
	for (size_t i = 0;
	     i < tc_stream_trace_count(index->stream) && !index->legend.damage.message[0]; i++)
		if (tc_trace_is_partial(tc_stream_trace(index->stream, i), &why))
			index->legend.damage = why;
	if (index->chunks.count >= CHUNKS_WORTH_CACHING) {
		encode_root(index, &root);
		tc_index_file_keep(&index->store, &root);
	}
	return 0;
}

int tc_index_advance(struct tc_index *index, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf state = { 0 };
	struct tc_index_chunk next, *slot;

	if (!index->model && resume_pass(index, err))
		return -1;
	if (!tc_model_read_part(index->model, index->chunk_events, UINT64_MAX, &next.start))
		return end_pass(index, err);
	if (close_tiles(index, next.start, err) ||
	    tc_model_save(index->model, next.start, &state, err) ||
	    tc_index_file_put(&index->store, &state, true, &next.state, err))
		return -1;
	tc_painter_turn(&index->painter, next.start);
	if (!(slot = TC_PUSH(&index->chunks)))
		return tc_fail_memory(err);
	*slot = next;
	return 0;
}

int tc_index_reach(struct tc_index *index, uint64_t time, size_t chunks, struct tc_error *err)
{
	while (!index->is_whole &&
	       index->chunks.count - 1 - tc_index_chunk_at(index, time) < chunks)
		if (tc_index_advance(index, err))
			return -1;
	return 0;
}

int tc_index_share_pass(struct tc_index *index, struct tc_model *model, struct tc_error *err)
{
	const struct tc_criteria *span = tc_model_criteria(model);
	const uint64_t from = TC_MAX(span->has_from ? span->from : 0, index->extent.first_time);
	const uint64_t to = TC_MIN(span->has_to ? span->to : UINT64_MAX, index->extent.last_time);

	index->model = model;
	index->model_is_lent = index->has_one_tile = true;
	index->growing[0] = (struct tc_tile){ .least_shift = tc_shift_of((to - TC_MIN(from, to)) /
									 TC_OVERVIEW_PIXELS) };
	return start_painter(index, err) ? -1 : tc_index_reach(index, 0, SIZE_MAX, err);
}
