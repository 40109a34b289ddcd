/* A thread that empties the kernel's buffers in time, however busy the machine is. */
#pragma once

#include <errno.h>
#include <pthread.h>

/* The guard must not wait for a holder that has lost its CPU, so that one takes its priority. */
static inline void tc_guard_init_lock(pthread_mutex_t *lock)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
}

/* It gets the lowest real-time priority, if that is allowed. Gives -1 with errno, or 0. */
static inline int tc_guard_start(pthread_t *thread, void *(*work)(void *), void *argument)
{
	if ((errno = pthread_create(thread, NULL, work, argument)))
		return -1;
	pthread_setschedparam(*thread, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
	return 0;
}
