#include "base/workers.h"

#include <signal.h>

void tc_workers_start(struct tc_workers *workers, size_t count, void *(*work)(void *),
		      void *argument)
{
	sigset_t all, before;

	pthread_mutex_init(&workers->lock, NULL);
	pthread_cond_init(&workers->wanted, NULL);
	pthread_cond_init(&workers->ready, NULL);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	while (workers->count < TC_MIN(count, TC_MOST_WORKERS) &&
	       pthread_create(&workers->threads[workers->count], NULL, work, argument) == 0)
		workers->count++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void tc_workers_stop(struct tc_workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	workers->stopping = true;
	pthread_cond_broadcast(&workers->wanted);
	pthread_mutex_unlock(&workers->lock);
	for (size_t i = 0; i < workers->count; i++)
		pthread_join(workers->threads[i], NULL);
	pthread_cond_destroy(&workers->wanted);
	pthread_cond_destroy(&workers->ready);
	pthread_mutex_destroy(&workers->lock);
}
