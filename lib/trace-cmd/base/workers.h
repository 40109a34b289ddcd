#pragma once

#include <pthread.h>
#include <signal.h>

#include "base/common.h"

/* Starts up to COUNT threads, and gives how many. Signals stay with the program's own threads. */
static inline size_t tc_start_workers(pthread_t *threads, size_t count, void *(*work)(void *),
				      void *argument)
{
	sigset_t all, before;
	size_t started = 0;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	while (started < count && pthread_create(&threads[started], NULL, work, argument) == 0)
		started++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}
