#include "view/tile.h"

#include "base/cursor.h"

static void free_lane(void *lane)
{
	free(((struct tc_view_lane *)lane)->slices.items);
	free(lane);
}

void tc_tile_free(struct tc_tile *tile)
{
	tc_map_free(&tile->lanes, free_lane);
	*tile = (struct tc_tile){ .most_per_lane = tile->most_per_lane };
}

struct tc_view_lane *tc_tile_lane(struct tc_tile *tile, uint64_t key)
{
	struct tc_view_lane *lane = tc_map_obtain(&tile->lanes, key, sizeof(*lane));

	tile->failed |= !lane;
	return lane;
}

static void widen(struct tc_tile *tile, struct tc_view_lane *lane, unsigned shift)
{
	struct tc_view_slice *slices = lane->slices.items;
	size_t kept = 0;

	lane->shift = TC_MAX(lane->shift, shift);
	for (size_t i = 0; i < lane->slices.count; i++)
		if (!kept || !tc_slice_absorb(&slices[kept - 1], &slices[i], lane->shift))
			slices[kept++] = slices[i];
	tile->slices -= lane->slices.count - kept;
	lane->slices.count = kept;
}

void tc_tile_push(struct tc_tile *tile, struct tc_view_lane *lane,
		  const struct tc_view_slice *slice)
{
	struct tc_view_slice *slot = lane->slices.count < lane->slices.capacity
					     ? &lane->slices.items[lane->slices.count++]
					     : TC_PUSH(&lane->slices);

	if (!slot) {
		tile->failed = true;
		return;
	}
	*slot = *slice;
	tile->slices++;
	while (TC_UNLIKELY(lane->slices.count > tile->most_per_lane) && tile->most_per_lane &&
	       lane->shift < 63) {
		const uint64_t cell =
			(slice->end - TC_MIN(slice->end, lane->slices.items[0].start)) /
			tile->most_per_lane;

		widen(tile, lane,
		      TC_MAX(lane->shift + 1, (unsigned)(64 - __builtin_clzll(cell | 1))));
	}
}

void tc_tile_append(struct tc_tile *tile, const struct tc_tile *from)
{
	for (size_t i = 0; i < from->lanes.capacity; i++) {
		const struct tc_view_lane *later = from->lanes.slots[i].value;
		struct tc_view_lane *lane =
			later ? tc_tile_lane(tile, from->lanes.slots[i].key) : NULL;

		for (size_t s = 0; lane && s < later->slices.count; s++)
			tc_tile_add(tile, lane, &later->slices.items[s]);
	}
}

static int compare_slices(const void *a, const void *b)
{
	const struct tc_view_slice *left = a, *right = b;

	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	return left->end < right->end ? -1 : left->end > right->end;
}

void tc_tile_coarsen(struct tc_tile *tile, unsigned shift)
{
	for (size_t i = 0; i < tile->lanes.capacity; i++) {
		struct tc_view_lane *lane = tile->lanes.slots[i].value;
		size_t sorted = 1;

		if (!lane)
			continue;
		while (sorted < lane->slices.count &&
		       compare_slices(&lane->slices.items[sorted - 1],
				      &lane->slices.items[sorted]) <= 0)
			sorted++;
		if (sorted < lane->slices.count)
			qsort(lane->slices.items, lane->slices.count, sizeof(struct tc_view_slice),
			      compare_slices);
		widen(tile, lane, shift);
	}
}

/* Times are stored as differences, which compress well. */
void tc_tile_encode(const struct tc_tile *tile, struct tc_buf *out)
{
	for (size_t i = 0; i < tile->lanes.capacity; i++) {
		const struct tc_view_lane *lane = tile->lanes.slots[i].value;
		uint64_t previous = 0;

		if (!lane)
			continue;
		tc_buf_add_integer(out, tile->lanes.slots[i].key, 8, false);
		tc_buf_add_integer(out, lane->slices.count, 8, false);
		for (size_t s = 0; s < lane->slices.count; s++) {
			struct tc_view_slice slice = lane->slices.items[s];

			slice.end -= slice.start;
			slice.start -= previous;
			previous += slice.start;
			tc_buf_add(out, &slice, sizeof(slice));
		}
	}
}

bool tc_tile_decode(struct tc_tile *tile, const struct tc_buf *data)
{
	struct tc_cursor in = tc_cursor(data->data, data->size, false);

	while (tc_cursor_left(&in)) {
		struct tc_view_lane *lane = tc_tile_lane(tile, tc_cursor_u64(&in));
		const size_t count = (size_t)tc_cursor_u64(&in);
		const void *stored =
			count <= data->size
				? tc_cursor_bytes(&in, count * sizeof(struct tc_view_slice))
				: NULL;
		uint64_t previous = 0;

		if (!lane || !stored || lane->slices.items ||
		    !(lane->slices.items = malloc(count * sizeof(struct tc_view_slice) + 1)))
			return false;
		memcpy(lane->slices.items, stored, count * sizeof(struct tc_view_slice));
		tile->slices += lane->slices.count = lane->slices.capacity = count;
		for (struct tc_view_slice *slice = lane->slices.items;
		     slice < lane->slices.items + count; slice++) {
			slice->start = previous += slice->start;
			slice->end += slice->start;
		}
	}
	return true;
}
