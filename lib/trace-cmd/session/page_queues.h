/*
 * Takes pages from the kernel's buffers to a live stream, through a queue for each CPU. That is far
 * cheaper than what a reader does with them, so the queues hold a burst that the kernel would drop.
 */
#pragma once

#include "kernel/tracefs.h"
#include "recorder/sifter.h"
#include "stream/live.h"

struct tc_page_queues;

/* For the first BUFFER_COUNT buffers of LIVE, which must outlive the queues. */
struct tc_page_queues *tc_page_queues_open(struct tc_live *live, size_t buffer_count,
					   struct tc_sifter *sifter, struct tc_error *err);
void tc_page_queues_close(struct tc_page_queues *queues);

/*
 * Starts a thread that fills the queues whenever the caller has not done so for INTERVAL_US. It is
 * a real-time one where that is permitted, since a busy machine keeps any other waiting for
 * seconds.
 */
int tc_page_queues_guard(struct tc_page_queues *queues, uint64_t interval_us, struct tc_error *err);

/* Gives the stream one round's pages. Returns 1 if much is left for the next, else 0, or -1. */
int tc_page_queues_feed(struct tc_page_queues *queues, bool last, struct tc_error *err);
