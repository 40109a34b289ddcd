/* Threads that read, decompress and index each lane's next batch while the merge uses its last. */
#pragma once

#include "stream/lane.h"

struct tc_ahead;

/* THREADS may be 0. NULL without memory; the caller then loads batches itself. */
struct tc_ahead *tc_ahead_start(struct tc_lane *lanes, size_t lane_count, unsigned threads);
/* Loads one batch that will be needed, on a thread that has nothing to do. False if none is. */
bool tc_ahead_help(struct tc_ahead *ahead);
void tc_ahead_stop(struct tc_ahead *ahead);

/* Exchanges BATCH, which is used up, for the lane's next one. */
void tc_ahead_take(struct tc_ahead *ahead, struct tc_lane *lane, struct tc_batch *batch);
