/* The pass that makes the index. */
#include "view/index.h"

#include "stream/lost.h"

#define SLICES_PER_LANE 1024
/* With very many lanes, each gets fewer, down to the least. */
#define SLICES_PER_TILE 250000
#define LEAST_PER_LANE 8
/* A smaller trace is read again sooner than its index would be missed. */
#define CHUNKS_WORTH_CACHING 4

static void encode_root(const struct tc_index *index, struct tc_buf *out)
{
	tc_legend_encode(&index->legend, out);
	TC_ARRAY_ENCODE(out, &index->chunks);
	for (size_t level = 0; level < TC_INDEX_LEVELS; level++)
		TC_ARRAY_ENCODE(out, &index->tiles[level]);
	tc_tile_encode(&index->crossing, out);
}

static bool decode_root(struct tc_index *index, const struct tc_buf *root)
{
	struct tc_cursor in = tc_cursor(root->data, root->size, false);
	bool sound = tc_legend_decode(&index->legend, &in) && TC_ARRAY_DECODE(&in, &index->chunks);

	for (size_t level = 0; sound && level < TC_INDEX_LEVELS; level++)
		sound = TC_ARRAY_DECODE(&in, &index->tiles[level]);
	return sound &&
	       tc_tile_decode(&index->crossing,
			      &(struct tc_buf){ root->data + root->size - tc_cursor_left(&in),
						tc_cursor_left(&in) });
}

int tc_index_open(struct tc_index *index, struct tc_stream *stream, const struct tc_buf *identity,
		  uint64_t chunk_events, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf root = { 0 };
	struct tc_model *model;
	int result;

	*index = (struct tc_index){ stream, tc_stream_whole_extent(stream),
				    chunk_events ? chunk_events : TC_CHUNK_EVENTS, .store.fd = -1 };
	if (tc_stream_trace_count(stream) > TC_VIEW_MOST_MACHINES)
		return tc_fail(err, E2BIG, "at most %d files can be viewed together",
			       TC_VIEW_MOST_MACHINES);
	if (tc_index_file_open(&index->store, identity, &root, err))
		return -1;
	if (root.size)
		return (index->is_whole = decode_root(index, &root)) ? 0 : tc_fail_memory(err);
	for (size_t level = 0; level < TC_INDEX_LEVELS; level++)
		index->growing[level].most_per_lane = SLICES_PER_LANE;
	if (!(model = tc_model_new(stream, NULL, err)))
		return -1;
	result = tc_legend_start(&index->legend, model, err);
	tc_model_free(model);
	return result || TC_PUSH(&index->chunks) ? result : tc_fail_memory(err);
}

/* The pass can take up again from the state that it saved last. */
static void pause_pass(struct tc_index *index)
{
	struct tc_error why;

	if (!index->model)
		return;
	tc_model_free(TC_TAKE(index->model));
	tc_painter_free(&index->painter);
	if (!index->legend.damage.message[0] && tc_stream_check(index->stream, &why))
		index->legend.damage = why;
}

void tc_index_close(struct tc_index *index)
{
	if (!index->stream)
		return;
	pause_pass(index);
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
	pause_pass(index);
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

static int resume_pass(struct tc_index *index, struct tc_error *err)
{
	const size_t chunk = index->chunks.count - 1;

	if (!(index->model = tc_model_new(index->stream, NULL, err)))
		return -1;
	index->painter.legend = &index->legend;
	index->painter.tile = &index->growing[0];
	index->painter.earlier = &index->crossing;
	tc_painter_turn(&index->painter, tc_index_start_of(index, chunk));
	return tc_painter_start(&index->painter, index->model, err)
		       ? -1
		       : tc_index_seek(index, index->model, chunk, err);
}

/* Stores the tile that has grown at each level that is now full. */
static int close_tiles(struct tc_index *index, struct tc_error *err)
{
	for (size_t level = 0; level < TC_INDEX_LEVELS; level++) {
		struct tc_tile *tile = &index->growing[level],
			       *above = level + 1 < TC_INDEX_LEVELS ? tile + 1 : NULL;
		struct tc_blob *blob = TC_PUSH(&index->tiles[level]);
		TC_AUTO_BUF struct tc_buf data = { 0 };

		if (!blob || tile->failed)
			return tc_fail_memory(err);
		tc_tile_encode(tile, &data);
		if (tc_index_file_put(&index->store, &data, blob, err))
			return -1;
		if (above) {
			above->most_per_lane = TC_MIN(
				SLICES_PER_LANE,
				TC_MAX(SLICES_PER_TILE /
					       (TC_MAX(above->lanes.count, tile->lanes.count) + 1),
				       LEAST_PER_LANE));
			tc_tile_append(above, tile);
		}
		tc_tile_free(tile);
		if (index->tiles[level].count % (1 << TC_INDEX_FAN_BITS) && !index->is_whole)
			break;
	}
	return index->crossing.failed || index->legend.failed ? tc_fail_memory(err) : 0;
}

static int end_pass(struct tc_index *index, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf root = { 0 };
	struct tc_error why;

	index->is_whole = true;
	if (tc_model_finish(index->model, err) || close_tiles(index, err))
		return -1;
	pause_pass(index);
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
	if (close_tiles(index, err) || tc_model_save(index->model, next.start, &state, err) ||
	    tc_index_file_put(&index->store, &state, &next.state, err))
		return -1;
	tc_painter_turn(&index->painter, next.start);
	if (!(slot = TC_PUSH(&index->chunks)))
		return tc_fail_memory(err);
	*slot = next;
	return 0;
}
