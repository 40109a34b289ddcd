/* Puts a window together from the coarsest tiles that are fine enough for it. */
#include "view/index.h"
#include "view/packed_tile.h"

#define MOST_LOADED_BYTES ((size_t)48 << 20)
/* Stands for a chunk's exact lanes, below the stored levels. */
#define EXACT (-1)

struct tc_loaded_tile {
	int level;
	size_t number;
	struct tc_tile tile; /* if it is exact */
	struct tc_packed_tile packed;
};

static size_t size_of(const struct tc_loaded_tile *loaded)
{
	return sizeof(*loaded) + loaded->tile.slices * sizeof(struct tc_view_slice) +
	       loaded->packed.data.size +
	       loaded->packed.lanes.capacity * sizeof(struct tc_map_slot);
}

static void free_loaded(struct tc_loaded_tile *loaded)
{
	tc_tile_free(&loaded->tile);
	tc_packed_tile_free(&loaded->packed);
	free(loaded);
}

void tc_index_unload(struct tc_index *index, size_t most_bytes)
{
	size_t bytes = 0, first = index->loaded.count;

	while (first && (bytes += size_of(index->loaded.items[first - 1])) <= most_bytes)
		first--;
	for (size_t i = 0; i < first; i++)
		free_loaded(index->loaded.items[i]);
	index->loaded.count -= first;
	if (first)
		memmove((void *)index->loaded.items, (void *)(index->loaded.items + first),
			index->loaded.count * sizeof(void *));
}

static int replay(struct tc_index *index, size_t chunk, struct tc_tile *tile, struct tc_error *err)
{
	struct tc_painter painter = { &index->legend, tile, tc_index_start_of(index, chunk) };
	struct tc_model *model = tc_index_model(index, index->selection, err);
	int result = !model || tc_painter_start(&painter, model, err) ||
				     tc_index_seek(index, model, chunk, err)
			     ? -1
			     : 0;
	uint64_t next;

	if (!result &&
	    !tc_model_read_part(model, UINT64_MAX, tc_index_start_of(index, chunk + 1), &next))
		result = tc_model_finish(model, err);
	tc_model_free(model);
	tc_painter_free(&painter);
	return result || !tile->failed ? result : tc_fail_memory(err);
}

static int read_tile(struct tc_index *index, struct tc_blob blob, struct tc_packed_tile *packed,
		     struct tc_error *err)
{
	if (tc_index_file_get(&index->store, blob, &packed->data, err))
		return -1;
	return tc_packed_tile_open(packed) ? 0 : tc_fail_memory(err);
}

/* Lends it until the next call. */
static const struct tc_loaded_tile *load(struct tc_index *index, int level, size_t number,
					 struct tc_error *err)
{
	struct tc_loaded_tile *loaded, **items = index->loaded.items;

	for (size_t i = 0; i < index->loaded.count; i++) {
		if ((loaded = items[i])->level != level || loaded->number != number)
			continue;
		memmove((void *)&items[i], (void *)&items[i + 1],
			(index->loaded.count - i - 1) * sizeof(void *));
		items[index->loaded.count - 1] = loaded;
		return loaded;
	}
	tc_index_unload(index, MOST_LOADED_BYTES);
	if (!(loaded = tc_allocate(sizeof(*loaded), err)))
		return NULL;
	*loaded = (struct tc_loaded_tile){ level, number };
	if (!(level == EXACT ? replay(index, number, &loaded->tile, err)
			     : read_tile(index, index->tiles[level].items[number], &loaded->packed,
					 err))) {
		if (TC_PUSH(&index->loaded))
			return index->loaded.items[index->loaded.count - 1] = loaded;
		tc_fail_memory(err);
	}
	free_loaded(loaded);
	return NULL;
}

static void copy_lane(const struct tc_window *window, uint64_t key, const struct tc_view_lane *from,
		      struct tc_tile *tile, bool merges)
{
	const struct tc_view_slice *slices = from ? from->slices.items : NULL;
	size_t low = 0, high = from ? from->slices.count : 0;
	struct tc_view_lane *lane = NULL;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (slices[middle].end >= window->from)
			high = middle;
		else
			low = middle + 1;
	}
	for (; from && low < from->slices.count && slices[low].start <= window->to; low++) {
		if (!lane && !(lane = tc_tile_lane(tile, key)))
			return;
		lane->shift = merges ? tc_shift_of(window->pixel) : 0;
		tc_tile_add(tile, lane, &slices[low]);
	}
}

static void copy(const struct tc_window *window, const struct tc_tile *from, struct tc_tile *tile,
		 bool merges)
{
	for (size_t i = 0; i < window->key_count; i++)
		copy_lane(window, window->keys[i], tc_map_get(&from->lanes, window->keys[i]), tile,
			  merges);
	tile->failed |= !window->keys &&
			!tc_map_reserve(&tile->lanes, tile->lanes.count + from->lanes.count);
	for (size_t i = 0; !window->keys && i < from->lanes.capacity; i++)
		copy_lane(window, from->lanes.slots[i].key, from->lanes.slots[i].value, tile,
			  merges);
}

static void copy_packed(const struct tc_window *window, const struct tc_packed_tile *from,
			struct tc_tile *tile)
{
	const size_t count = window->keys ? window->key_count : from->lanes.capacity;

	tile->failed |= !window->keys &&
			!tc_map_reserve(&tile->lanes, tile->lanes.count + from->lanes.count);
	for (size_t i = 0; i < count; i++)
		if (window->keys || from->lanes.slots[i].value)
			tc_packed_tile_copy(
				from, window->keys ? window->keys[i] : from->lanes.slots[i].key,
				window->from, window->to, tc_shift_of(window->pixel), tile);
}

static int gather(struct tc_index *index, const struct tc_window *window, int level, size_t number,
		  struct tc_tile *tile, struct tc_error *err)
{
	const size_t first = number << (TC_INDEX_FAN_BITS * level),
		     end = (number + 1) << (TC_INDEX_FAN_BITS * level);
	const uint64_t from = TC_MAX(tc_index_start_of(index, first), index->extent.first_time);
	const uint64_t to =
		TC_MIN(tc_index_start_of(index, end), TC_MAX(index->extent.last_time, from));
	const bool is_fine = window->pixel && (to - from) / TC_TILE_PIXELS <= window->pixel &&
			     number < index->tiles[level].count &&
			     index->tiles[level].items[number].size;
	const struct tc_loaded_tile *found;

	if (first >= tc_index_chunks(index) || from > window->to || to < window->from)
		return 0;
	for (size_t i = 0; !is_fine && level && i < 1 << TC_INDEX_FAN_BITS; i++)
		if (gather(index, window, level - 1, number << TC_INDEX_FAN_BITS | i, tile, err))
			return -1;
	if (!is_fine && level)
		return 0;
	if (!(found = load(index, is_fine ? level : EXACT, number, err)))
		return -1;
	if (is_fine)
		copy_packed(window, &found->packed, tile);
	else
		copy(window, &found->tile, tile, true);
	return 0;
}

int tc_index_window(struct tc_index *index, const struct tc_window *window, struct tc_tile *tile,
		    struct tc_error *err)
{
	const int top = TC_INDEX_LEVELS - 1;
	const bool is_overview = index->has_one_tile && window->pixel;

	if (is_overview)
		copy(window, index->growing, tile, true);
	for (size_t number = 0;
	     !is_overview && number << (TC_INDEX_FAN_BITS * top) < tc_index_chunks(index); number++)
		if (gather(index, window, top, number, tile, err))
			return -1;
	copy(window, &index->crossing, tile, false);
	tc_tile_coarsen(tile, tc_shift_of(window->pixel));
	return tile->failed ? tc_fail_memory(err) : 0;
}
