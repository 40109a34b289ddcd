#include "base/write_behind.h"

#include "base/flush.h"

/* Signals are not blocked here, so that a closed pipe ends the program as usual. */
static void *work(void *argument)
{
	struct tc_write_behind *writer = argument;

	pthread_mutex_lock(&writer->lock);
	while (writer->busy || !writer->stopping) {
		if (!writer->busy) {
			pthread_cond_wait(&writer->changed, &writer->lock);
			continue;
		}
		pthread_mutex_unlock(&writer->lock);
		writer->failed = tc_flush(writer->fd, &writer->writing, &writer->err);
		pthread_mutex_lock(&writer->lock);
		writer->busy = false;
		pthread_cond_signal(&writer->changed);
	}
	pthread_mutex_unlock(&writer->lock);
	return NULL;
}

static int wait_until_idle(struct tc_write_behind *writer, struct tc_error *err)
{
	if (!writer->started)
		return 0;
	pthread_mutex_lock(&writer->lock);
	while (writer->busy)
		pthread_cond_wait(&writer->changed, &writer->lock);
	pthread_mutex_unlock(&writer->lock);
	if (writer->failed)
		*err = writer->err;
	return writer->failed ? -1 : 0;
}

static void raise_flag(struct tc_write_behind *writer, bool *flag)
{
	pthread_mutex_lock(&writer->lock);
	*flag = true;
	pthread_cond_signal(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
}

int tc_write_behind(struct tc_write_behind *writer, struct tc_buf *out, struct tc_error *err)
{
	const struct tc_buf full = *out;

	if (!writer->started) {
		writer->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
		writer->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
		writer->started = pthread_create(&writer->thread, NULL, work, writer) == 0;
	}
	if (!writer->started)
		return tc_flush(writer->fd, out, err);
	if (wait_until_idle(writer, err))
		return -1;
	*out = writer->writing;
	writer->writing = full;
	raise_flag(writer, &writer->busy);
	return 0;
}

int tc_write_behind_finish(struct tc_write_behind *writer, struct tc_buf *out, struct tc_error *err)
{
	return wait_until_idle(writer, err) ? -1 : tc_flush(writer->fd, out, err);
}

void tc_write_behind_free(struct tc_write_behind *writer)
{
	if (writer->started) {
		raise_flag(writer, &writer->stopping);
		pthread_join(writer->thread, NULL);
	}
	tc_buf_free(&writer->writing);
}
