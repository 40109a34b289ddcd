/*
 * Merges a window of time at once. The tournament must finish with one event before it can look at
 * the next; here the lanes' keys are merged in pairs, in loops that the processor can overlap.
 */
#include "stream/state.h"

/* Each window costs a look at every lane, which pays only while they are few. */
#define LANE_BITS 5
#define INDEX_BITS 11
#define TIME_SHIFT (LANE_BITS + INDEX_BITS)
#define LONGEST_WINDOW (UINT64_MAX >> TIME_SHIFT >> 1)
/* Each run of keys lies between these two, so that a merge needs no bounds. */
#define BEFORE_ALL 0
#define AFTER_ALL UINT64_MAX
#define MOST_KEYS (TC_BULK_EVENTS + (2 << LANE_BITS) + 2)

_Static_assert(TC_BULK_EVENTS < 1 << INDEX_BITS, "a key holds any index");

/* A key is the time since the window's start, the lane, and the place among its items, from 1. */
struct runs {
	uint64_t *keys;
	size_t count, total;
	size_t sizes[1 << LANE_BITS];
	size_t taken[1 << LANE_BITS]; /* by lane */
};

/* The time before which every item is an event, and is not the last of its batch. */
static uint64_t plain_until(const struct tc_stream *stream)
{
	uint64_t until = tc_tournament_time(stream->ready_until) + 1;

	for (size_t i = 0; i < stream->lanes.count; i++) {
		const struct tc_lane *lane = &stream->lanes.items[i];

		if (lane->next)
			until = lane->batch.has_losses ? 0 : TC_MIN(until, lane->end[-1].time);
	}
	return until;
}

/* False if there are too many. An item whose time goes back stays behind the one before it. */
static bool gather(const struct tc_stream *stream, uint64_t start, uint64_t until,
		   struct runs *runs)
{
	uint64_t *key = runs->keys;

	for (size_t i = 0; i < stream->lanes.count; i++) {
		const struct tc_item *const items = stream->lanes.items[i].next;
		const size_t room = TC_BULK_EVENTS - runs->total;
		uint64_t latest = start;
		size_t size = 0;

		if (!items || items->time >= until)
			continue;
		*key++ = BEFORE_ALL;
		for (; items[size].time < until; size++) {
			if (size + 1 >= room)
				return false;
			latest = TC_MAX(latest, items[size].time);
			*key++ = (latest - start) << TIME_SHIFT | i << INDEX_BITS | (size + 1);
		}
		*key++ = AFTER_ALL;
		runs->sizes[runs->count++] = runs->taken[i] = size;
		runs->total += size;
	}
	return true;
}

/* From both ends at once, and without a branch that depends on the keys. */
static void merge_two(const uint64_t *a, size_t a_size, const uint64_t *b, size_t b_size,
		      uint64_t *out)
{
	const uint64_t *a_last = a + a_size - 1, *b_last = b + b_size - 1;

	out[-1] = BEFORE_ALL;
	out[a_size + b_size] = AFTER_ALL;
	for (uint64_t *last = out + a_size + b_size - 1; out <= last; out++, last--) {
		/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): runs are set */
		const uint64_t x = *a, y = *b, last_x = *a_last, last_y = *b_last;
		const size_t from_a = x < y;
		const size_t last_from_a = last_x > last_y;

		*out = TC_MIN(x, y);
		a += from_a;
		b += from_a ^ 1;
		*last = TC_MAX(last_x, last_y);
		a_last -= last_from_a;
		b_last -= last_from_a ^ 1;
	}
}

/* Halves the number of runs, which move to SPARE. Gives the memory that they have left. */
static uint64_t *merge_pairs(struct runs *runs, uint64_t *spare)
{
	static const uint64_t empty[] = { BEFORE_ALL, AFTER_ALL };
	uint64_t *const left = runs->keys;
	const uint64_t *in = left + 1;
	uint64_t *out = spare + 1;

	for (size_t i = 0; i < runs->count; i += 2) {
		const size_t first = runs->sizes[i];
		const size_t second = i + 1 < runs->count ? runs->sizes[i + 1] : 0;

		merge_two(in, first, second ? in + first + 2 : empty + 1, second, out);
		in += first + 2 + (second ? second + 2 : 0);
		out += first + second + 2;
		runs->sizes[i / 2] = first + second;
	}
	runs->keys = spare;
	runs->count = (runs->count + 1) / 2;
	return left;
}

/* The window's length follows the rate of events. */
static bool fill_window(struct tc_stream *stream, struct runs *runs)
{
	const uint64_t start = stream->tournament.winner.time, until = plain_until(stream);
	const uint64_t length = TC_MIN(until - start, stream->window_length);

	if (until <= start)
		return false;
	if (!gather(stream, start, start + length, runs)) {
		stream->window_length = length / 2 + 1;
		return false;
	}
	if (length == stream->window_length && runs->total < TC_BULK_EVENTS / 2)
		stream->window_length = TC_MIN(length + length / 2 + 1, LONGEST_WINDOW);
	return true;
}

size_t tc_merge_in_bulk(struct tc_stream *stream, struct tc_brief *briefs)
{
	struct tc_lane *const lanes = stream->lanes.items;
	uint64_t keys[2][MOST_KEYS], *spare = keys[1];
	struct runs runs = { keys[0] };

	if (stream->lanes.count > 1 << LANE_BITS || !fill_window(stream, &runs) || !runs.total)
		return 0;
	while (runs.count > 1)
		spare = merge_pairs(&runs, spare);
	for (size_t i = 0; i < runs.total; i++) {
		const uint64_t key = runs.keys[i + 1];
		const size_t lane = key >> INDEX_BITS & ((1 << LANE_BITS) - 1);

		tc_brief_of(lanes + lane, lane,
			    lanes[lane].next + (key & ((1 << INDEX_BITS) - 1)) - 1, &briefs[i]);
	}
	for (size_t i = 0; i < stream->lanes.count; i++)
		if (runs.taken[i]) {
			lanes[i].next += runs.taken[i];
			stream->tournament.times[i] = tc_tournament_time(lanes[i].next->time);
		}
	stream->tournament = tc_tournament_rebased(stream->tournament);
	return runs.total;
}
