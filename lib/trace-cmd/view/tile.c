#include "view/tile.h"

#define LEAST_PER_LANE 8
#define LEAST_PER_CPU_LANE 512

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
	if (lane && !lane->slices.count)
		lane->shift = TC_MAX(lane->shift, tile->least_shift);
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

static void limit(struct tc_tile *tile, struct tc_view_lane *lane, size_t most)
{
	while (lane->slices.count > most && lane->shift < 63) {
		const uint64_t end = lane->slices.items[lane->slices.count - 1].end;
		const uint64_t cell = (end - TC_MIN(end, lane->slices.items[0].start)) / most;

		widen(tile, lane,
		      TC_MAX(lane->shift + 1,
			     TC_MIN((unsigned)(64 - __builtin_clzll(cell | 1)), 63)));
	}
}

void tc_tile_push(struct tc_tile *tile, struct tc_view_lane *lane,
		  const struct tc_view_slice *slice)
{
	/* Most lanes of a coarse tile have one or two slices, so they start smaller than other
	 * arrays. */
	if (TC_UNLIKELY(lane->slices.count == lane->slices.capacity)) {
		const size_t capacity = 2 * lane->slices.capacity + 1;
		struct tc_view_slice *items =
			reallocarray(lane->slices.items, capacity, sizeof(*items));

		if (!items) {
			tile->failed = true;
			return;
		}
		lane->slices.items = items;
		lane->slices.capacity = capacity;
	}
	lane->slices.items[lane->slices.count++] = *slice;
	tile->slices++;
	if (TC_UNLIKELY(lane->slices.count > tile->most_per_lane) && tile->most_per_lane)
		limit(tile, lane, tile->most_per_lane);
}

void tc_tile_append(struct tc_tile *tile, const struct tc_tile *from, unsigned shift)
{
	tile->failed |= !tc_map_reserve(&tile->lanes, tile->lanes.count + from->lanes.count);
	for (size_t i = 0; i < from->lanes.capacity; i++) {
		const struct tc_view_lane *later = from->lanes.slots[i].value;
		struct tc_view_lane *lane =
			later ? tc_tile_lane(tile, from->lanes.slots[i].key) : NULL;

		if (lane && lane->shift < shift)
			widen(tile, lane, shift);
		for (size_t s = 0; lane && s < later->slices.count; s++)
			tc_tile_add(tile, lane, &later->slices.items[s]);
	}
}

void tc_tile_thin(struct tc_tile *tile, size_t most)
{
	for (size_t each = LEAST_PER_CPU_LANE; tile->slices > most && each >= LEAST_PER_LANE;
	     each /= 2)
		for (size_t i = 0; i < tile->lanes.capacity; i++)
			if (tile->lanes.slots[i].value)
				limit(tile, tile->lanes.slots[i].value,
				      tile->lanes.slots[i].key >> 48 < TC_VIEW_STATES
					      ? LEAST_PER_CPU_LANE
					      : each);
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
