#include "base/buf_queue.h"

static void swap(struct tc_buf_queue *queue, uint64_t *count, struct tc_buf *buf)
{
	struct tc_buf *slot = &queue->slots[(*count)++ % TC_QUEUED_BUFS];
	const struct tc_buf was = *slot;

	*slot = *buf;
	*buf = was;
	pthread_cond_signal(&queue->changed);
}

void tc_buf_queue_put(struct tc_buf_queue *queue, struct tc_buf *buf)
{
	pthread_mutex_lock(&queue->lock);
	while (!queue->is_closed && queue->put - queue->taken == TC_QUEUED_BUFS)
		pthread_cond_wait(&queue->changed, &queue->lock);
	if (!queue->is_closed)
		swap(queue, &queue->put, buf);
	pthread_mutex_unlock(&queue->lock);
	buf->size = 0;
}

bool tc_buf_queue_take(struct tc_buf_queue *queue, struct tc_buf *buf)
{
	bool has_one;

	pthread_mutex_lock(&queue->lock);
	while (!queue->is_closed && queue->put == queue->taken)
		pthread_cond_wait(&queue->changed, &queue->lock);
	has_one = queue->put != queue->taken;
	if (has_one)
		swap(queue, &queue->taken, buf);
	pthread_mutex_unlock(&queue->lock);
	return has_one;
}

void tc_buf_queue_close(struct tc_buf_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->is_closed = true;
	pthread_cond_signal(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
}

void tc_buf_queue_free(struct tc_buf_queue *queue)
{
	for (size_t i = 0; i < TC_QUEUED_BUFS; i++)
		tc_buf_free(&queue->slots[i]);
}
