/* One CPU of a trace that is being split: its share of each piece, and the copying of it. */
#pragma once

#include "rewrite/track.h"

/* What a CPU may give to one piece. It stops at whichever of these limits comes first. */
struct tc_share {
	uint64_t last_time, events, pages;
};

struct tc_split_cpu {
	size_t buffer; /* in the piece */
	struct tc_track track;
	struct tc_track scout; /* goes ahead, if the CPUs' events must be counted together */
	struct tc_share share;

	uint64_t marked; /* the losses that marks have counted, over all pieces so far */
	bool uncounted;	 /* a mark in this piece has no count */
};

/* Copies the CPU's share, in whole pages where it can. */
int tc_split_cpu_copy(struct tc_split_cpu *cpu, struct tc_writer *writer, struct tc_error *err);

/* Deals the COUNT CPUs' next EVENTS, in order of time and up to time LAST, out as their shares. */
int tc_split_cpus_deal(struct tc_split_cpu *cpus, size_t count, uint64_t events, uint64_t last,
		       struct tc_error *err);
