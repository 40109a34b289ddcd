/* The number of lanes; then of each its key, its size, and its slices in seven bits a byte. */
#include "view/packed_tile.h"

#include "render/number.h"

#define LANE_HEAD 16
/* Eight numbers of up to ten bytes. */
#define LONGEST_SLICE 80

static inline char *put(char *at, uint64_t number)
{
	for (; number > 0x7f; number >>= 7)
		*at++ = (char)(number | 0x80);
	*at = (char)number;
	return at + 1;
}

static inline uint64_t take(const uint8_t **at, const uint8_t *end)
{
	uint64_t number = 0;

	for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
		const uint8_t byte = *(*at)++;

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

void tc_tile_pack(const struct tc_tile *tile, struct tc_buf *out)
{
	tc_buf_add(out, &tile->lanes.count, sizeof(tile->lanes.count));
	for (size_t i = 0; i < tile->lanes.capacity; i++) {
		const struct tc_view_lane *lane = tile->lanes.slots[i].value;
		char *head = lane ? tc_buf_reserve(out,
						   LANE_HEAD + lane->slices.count * LONGEST_SLICE)
				  : NULL,
		     *at;
		uint64_t previous = 0;

		if (!head)
			continue;
		at = head + LANE_HEAD;
		for (size_t s = 0; s < lane->slices.count; s++) {
			const struct tc_view_slice slice = lane->slices.items[s];

			at = put(at, slice.start - previous);
			at = put(at, slice.end - slice.start);
			at = put(at, slice.busy);
			/* Of a slice that stands alone, the two are the same. */
			at = put(at, slice.peak ^ slice.busy);
			at = put(at, slice.label);
			at = put(at, slice.task);
			at = put(at, slice.state);
			at = put(at, slice.count);
			previous = slice.start;
		}
		memcpy(head,
		       (uint64_t[]){ tile->lanes.slots[i].key, (uint64_t)(at - head - LANE_HEAD) },
		       LANE_HEAD);
		tc_buf_commit(out, at);
	}
}

bool tc_packed_tile_open(struct tc_packed_tile *packed)
{
	size_t count;

	if (packed->data.size < sizeof(count))
		return false;
	memcpy(&count, packed->data.data, sizeof(count));
	if (count > packed->data.size / LANE_HEAD || !tc_map_reserve(&packed->lanes, count))
		return false;
	for (size_t at = sizeof(count); at < packed->data.size;) {
		const size_t left = packed->data.size - at;
		uint64_t head[2];

		if (left < LANE_HEAD)
			return false;
		memcpy(head, packed->data.data + at, LANE_HEAD);
		if (head[1] > left - LANE_HEAD ||
		    !tc_map_put(&packed->lanes, head[0], packed->data.data + at))
			return false;
		at += LANE_HEAD + (size_t)head[1];
	}
	return true;
}

void tc_packed_tile_free(struct tc_packed_tile *packed)
{
	tc_buf_free(&packed->data);
	tc_map_free(&packed->lanes, NULL);
}

void tc_packed_tile_copy(const struct tc_packed_tile *packed, uint64_t key, uint64_t from,
			 uint64_t to, unsigned shift, struct tc_tile *tile)
{
	const uint8_t *at = tc_map_get(&packed->lanes, key), *end;
	struct tc_view_slice slice = { 0 };
	struct tc_view_lane *lane = NULL;
	uint64_t head[2];

	if (!at)
		return;
	memcpy(head, at, LANE_HEAD);
	at += LANE_HEAD;
	for (end = at + head[1]; at < end && (slice.start += take(&at, end)) <= to;) {
		slice.end = slice.start + take(&at, end);
		slice.busy = take(&at, end);
		slice.peak = take(&at, end) ^ slice.busy;
		slice.label = (uint32_t)take(&at, end);
		slice.task = (uint32_t)take(&at, end);
		slice.state = (uint32_t)take(&at, end);
		slice.count = (uint32_t)take(&at, end);
		if (slice.end < from)
			continue;
		if (!lane && !(lane = tc_tile_lane(tile, key)))
			return;
		lane->shift = shift;
		tc_tile_add(tile, lane, &slice);
	}
}
