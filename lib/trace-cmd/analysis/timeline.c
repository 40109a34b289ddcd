#include "analysis/timeline.h"

size_t tc_timeline_find(const struct tc_timeline *timeline, uint64_t time)
{
	size_t low = 0, high = timeline->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (timeline->items[middle].end > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

void tc_timeline_forget(struct tc_timeline *timeline, uint64_t time)
{
	const size_t dropped = tc_timeline_find(timeline, time);
	struct tc_stretch *smaller;

	timeline->count -= dropped;
	if (!timeline->count) {
		free(timeline->items);
		*timeline = (struct tc_timeline){ 0 };
		return;
	}
	memmove(timeline->items, timeline->items + dropped,
		timeline->count * sizeof(*timeline->items));
	if (timeline->capacity > 4 * timeline->count &&
	    (smaller = realloc(timeline->items, 2 * timeline->count * sizeof(*smaller)))) {
		timeline->items = smaller;
		timeline->capacity = 2 * timeline->count;
	}
}

bool tc_timeline_next(struct tc_timeline_walk *walk, struct tc_stretch *piece)
{
	const struct tc_stretch *next;

	if (walk->at >= walk->end)
		return false;
	while (walk->index < walk->timeline->count &&
	       walk->timeline->items[walk->index].end <= walk->at)
		walk->index++;
	next = walk->index < walk->timeline->count ? &walk->timeline->items[walk->index]
						   : &walk->open;
	if (next->end <= walk->at)
		*piece = (struct tc_stretch){ .end = walk->end };
	else
		*piece = next->start > walk->at ? (struct tc_stretch){ .end = next->start } : *next;
	piece->start = walk->at;
	walk->at = piece->end = TC_MIN(piece->end, walk->end);
	return true;
}
