/* The life of one recorder process, and what it shares with its parent. */
#pragma once

#include <signal.h>

#include "recorder/pump.h"
#include "recorder/recorder.h"

/* Tells a recorder that `wanted` has changed, or that it is to stop. */
#define TC_RECORDER_WAKE_SIGNAL SIGUSR2

/* Lives in memory that both sides map. */
struct tc_recorder_slot {
	struct tc_pump_counts counts;
	_Atomic uint64_t flushed_bytes; /* the count when the latest request was done */
	/* Requests are numbered. The first is to open the sink; each later one, to flush. */
	_Atomic uint32_t wanted, done;
	struct tc_error error; /* set before a failing exit */
};

struct tc_recorder_job {
	const struct tc_recorder_source *source;
	size_t source_index;
	uint32_t cpu; /* of a source without CPUs: 0 */
	size_t pipe_size;
	const struct tc_recorder_options *options;
	const struct tc_recorder_sinks *sinks;
	struct tc_recorder_slot *slot;
	const struct tc_own_calls *own_calls;
	int stop_fd; /* readable: stop; hung up: the parent is dead */
	int news_fd; /* an eventfd that wakes the parent */
};

/* Runs in the forked process until the recording ends. On failure the slot holds the error. */
int tc_recorder_run(const struct tc_recorder_job *job);
