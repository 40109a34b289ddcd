/* Threads that take jobs under one lock. Signals stay with the program's own threads. */
#pragma once

#include <pthread.h>

#include "base/common.h"

#define TC_MOST_WORKERS 16

struct tc_workers {
	pthread_mutex_t lock;
	pthread_cond_t wanted; /* there is a job, or `stopping` is set */
	pthread_cond_t ready;  /* a job is done */
	bool stopping;
	pthread_t threads[TC_MOST_WORKERS];
	size_t count; /* perhaps fewer than were asked for */
};

/* WORKERS is zeroed. WORK returns once it sees `stopping`. */
void tc_workers_start(struct tc_workers *workers, size_t count, void *(*work)(void *),
		      void *argument);
/* Waits for them all. It is needed even if none started. */
void tc_workers_stop(struct tc_workers *workers);
