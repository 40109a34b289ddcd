/* One CPU of a trace that is being split: its share of each piece, and the copying of it. */
#pragma once

#include "rewrite/track.h"

/* All three hold. */
struct tc_share {
	uint64_t last_time, events, pages;
};

struct tc_split_lane {
	size_t buffer; /* in the piece */
	struct tc_track track;
	struct tc_track scout; /* goes ahead, if the CPUs' events must be counted together */
	struct tc_share share;

	uint64_t marked; /* the losses that marks have counted, over all pieces so far */
	bool uncounted;	 /* a mark in this piece has no count */
};

/* Copies the lane's share, in whole pages where it can. */
int tc_split_lane_copy(struct tc_split_lane *lane, struct tc_writer *writer, struct tc_error *err);

/* Deals the COUNT lanes' next EVENTS, in order of time and up to time LAST, out as their shares. */
int tc_split_lanes_deal(struct tc_split_lane *lanes, size_t count, uint64_t events, uint64_t last,
			struct tc_error *err);
