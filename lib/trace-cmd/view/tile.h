/* The viewer's lanes over some span of time: exact, or coarse but with the longest of each cell. */
#pragma once

#include "base/array.h"
#include "base/buf.h"
#include "base/map.h"

/* The page has the same numbers. Each comment says what a lane's id is. */
enum tc_view_kind {
	TC_VIEW_CPU,	     /* the CPU */
	TC_VIEW_EVENTS,	     /* the same */
	TC_VIEW_LOSSES,	     /* the same */
	TC_VIEW_INTERRUPTS,  /* the same; its depth is the level */
	TC_VIEW_STATES,	     /* the task's id */
	TC_VIEW_SYSCALLS,    /* the same */
	TC_VIEW_CALLS,	     /* the same; it has a depth */
	TC_VIEW_MARKERS,     /* the same */
	TC_VIEW_VCPU,	     /* the same */
	TC_VIEW_COUNTER,     /* its label */
	TC_VIEW_TASK_EVENTS, /* the task's id; only where no switches tell when it ran */
};

#define TC_VIEW_MOST_MACHINES 256

/* It stays below 2^53, so that a script can hold it. */
static inline uint64_t tc_view_key(enum tc_view_kind kind, size_t machine, uint32_t depth,
				   uint64_t id)
{
	return (uint64_t)kind << 48 | (uint64_t)machine << 40 | (uint64_t)depth << 32 |
	       (uint32_t)id;
}

/* An interval, an instant, or all of those that begin in one cell. */
struct tc_view_slice {
	uint64_t start, end;
	uint64_t busy; /* how much of that is covered by what is worth drawing */
	/* The length of the longest of them, or a counter's greatest value plus 2^63. */
	uint64_t peak;
	uint32_t label, task, state; /* of that one */
	uint32_t count;
};

struct tc_view_lane {
	unsigned shift; /* cells are 2 to the power of this wide; 0: none are merged */
	TC_ARRAY(struct tc_view_slice) slices;
};

/* The zero value is an empty one that stays exact. */
struct tc_tile {
	struct tc_map lanes;
	size_t most_per_lane; /* a lane that outgrows this gets wider cells */
	unsigned least_shift; /* of a new lane */
	size_t slices;
	bool failed;
};

void tc_tile_free(struct tc_tile *tile);

/* Lends the lane, which is added if absent. NULL when memory runs out. */
struct tc_view_lane *tc_tile_lane(struct tc_tile *tile, uint64_t key);
void tc_tile_push(struct tc_tile *tile, struct tc_view_lane *lane,
		  const struct tc_view_slice *slice);

/* Of the widest cells that fit into PIXEL. */
static inline unsigned tc_shift_of(uint64_t pixel)
{
	return (unsigned)(63 - __builtin_clzll(pixel | 1));
}

/* Merges SLICE into LAST, if they belong to one cell. */
static inline bool tc_slice_absorb(struct tc_view_slice *last, const struct tc_view_slice *slice,
				   unsigned shift)
{
	if (!shift || (last->start ^ slice->start) >> shift || (slice->end - slice->start) >> shift)
		return false;
	if (slice->peak > last->peak) {
		last->peak = slice->peak;
		last->label = slice->label;
		last->task = slice->task;
		last->state = slice->state;
	}
	last->end = TC_MAX(last->end, slice->end);
	last->busy += slice->busy;
	last->count += slice->count;
	return true;
}

/* Slices come in the order of their starts. */
static inline void tc_tile_add(struct tc_tile *tile, struct tc_view_lane *lane,
			       const struct tc_view_slice *slice)
{
	if (!lane->slices.count ||
	    !tc_slice_absorb(&lane->slices.items[lane->slices.count - 1], slice, lane->shift))
		tc_tile_push(tile, lane, slice);
}

/* Adds all of FROM, which comes later in time, in cells at least 2 to the power of SHIFT wide. */
void tc_tile_append(struct tc_tile *tile, const struct tc_tile *from, unsigned shift);
/* Puts each lane in order, and gives it cells at least 2 to the power of SHIFT wide. */
void tc_tile_coarsen(struct tc_tile *tile, unsigned shift);
/* Widens the cells of the fullest lanes, to come down to MOST slices. Those of CPUs suffer least.
 */
void tc_tile_thin(struct tc_tile *tile, size_t most);
