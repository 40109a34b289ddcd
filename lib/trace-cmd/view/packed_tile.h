/* A tile as it is stored. A window wants few of its lanes, so each can be unpacked alone. */
#pragma once

#include "view/tile.h"

struct tc_packed_tile {
	struct tc_buf data;
	struct tc_map lanes; /* where in the data each begins */
};

void tc_tile_pack(const struct tc_tile *tile, struct tc_buf *out);

/* Finds the lanes, once the caller has set the data. False if that is no tile, or memory runs out.
 */
bool tc_packed_tile_open(struct tc_packed_tile *packed);
void tc_packed_tile_free(struct tc_packed_tile *packed);
/* Adds to TILE the slices of that lane which touch the span, in cells 2 to the power of SHIFT wide.
 */
void tc_packed_tile_copy(const struct tc_packed_tile *packed, uint64_t key, uint64_t from,
			 uint64_t to, unsigned shift, struct tc_tile *tile);
