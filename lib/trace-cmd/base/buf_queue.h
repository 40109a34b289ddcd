/* Passes buffers from one thread to another without a copy. Each side gets a used one back. */
#pragma once

#include <pthread.h>

#include "base/buf.h"

#define TC_QUEUED_BUFS 24

/* The zero value is an open, empty queue. */
struct tc_buf_queue {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct tc_buf slots[TC_QUEUED_BUFS];
	uint64_t put, taken;
	bool is_closed;
};

/* Waits for room, and leaves BUF empty. What is put into a closed queue is dropped. */
void tc_buf_queue_put(struct tc_buf_queue *queue, struct tc_buf *buf);
/* Waits for a buffer to replace BUF. False once the queue is closed and empty. */
bool tc_buf_queue_take(struct tc_buf_queue *queue, struct tc_buf *buf);
/* For either side. */
void tc_buf_queue_close(struct tc_buf_queue *queue);
void tc_buf_queue_free(struct tc_buf_queue *queue);
