#include "stream/relay.h"

#include "base/workers.h"
#include "stream/state.h"

#define BLOCKS 8
#define BLOCK_EVENTS (3 * TC_BULK_EVENTS)
#define BLOCK_BATCHES 4

struct block {
	size_t count;
	/* From this event on, the traces' `losses_ahead` are those here. It may equal the count. */
	size_t change_at;
	size_t *losses_ahead;
	/* Used-up batches, which its events and earlier ones point into. */
	struct tc_batch batches[BLOCK_BATCHES];
	struct tc_brief events[BLOCK_EVENTS];
};

struct tc_relay {
	struct tc_workers workers;
	struct tc_stream *stream;
	size_t *losses_ahead;	/* by trace, as far as the merge has come */
	uint64_t filled, freed; /* counts of blocks, under the lock */
	struct block *in_use;
	size_t given; /* of its events */
	struct block blocks[BLOCKS];
};

/* Each call of the merge uses up a batch at most. */
static void fill(struct tc_relay *relay, struct block *block)
{
	struct tc_stream *stream = relay->stream;
	const size_t size = stream->traces.count * sizeof(size_t);
	size_t count = 0, more = 1;

	stream->retired = block->batches;
	stream->retired_count = 0;
	memcpy(block->losses_ahead, relay->losses_ahead, size);
	while (more && count + TC_BULK_EVENTS <= BLOCK_EVENTS &&
	       stream->retired_count < BLOCK_BATCHES) {
		block->change_at = count;
		count += more =
			tc_stream_next_many(stream, block->events + count, BLOCK_EVENTS - count);
		if (memcmp(block->losses_ahead, relay->losses_ahead, size) != 0)
			break;
		block->change_at = count;
	}
	memcpy(block->losses_ahead, relay->losses_ahead, size);
	block->count = count;
}

static void *work(void *argument)
{
	struct tc_relay *relay = argument;
	struct tc_workers *workers = &relay->workers;
	bool ended = false;

	pthread_mutex_lock(&workers->lock);
	while (!workers->stopping && !ended) {
		struct block *block = &relay->blocks[relay->filled % BLOCKS];

		if (relay->filled - relay->freed == BLOCKS) {
			pthread_cond_wait(&workers->wanted, &workers->lock);
			continue;
		}
		pthread_mutex_unlock(&workers->lock);
		fill(relay, block);
		ended = !block->count;
		pthread_mutex_lock(&workers->lock);
		/* Each side sleeps until there is work for a while, since waking it costs. */
		if (++relay->filled - relay->freed >= BLOCKS / 2 || ended)
			pthread_cond_signal(&workers->ready);
	}
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

struct tc_relay *tc_relay_start(struct tc_stream *stream)
{
	const size_t traces = stream->traces.count;
	struct tc_relay *relay;

	if (!stream->reader_threads || !traces || !tc_stream_trace(stream, 0)->reader)
		return NULL;
	/* The relay is one of the threads. */
	tc_merge_start_once(stream, stream->reader_threads - 1);
	relay = calloc(1, sizeof(*relay));
	if (!relay || !(relay->losses_ahead = calloc((BLOCKS + 1) * traces, sizeof(size_t)))) {
		free(relay);
		return NULL;
	}
	relay->stream = stream;
	for (size_t i = 0; i < BLOCKS; i++)
		relay->blocks[i].losses_ahead = relay->losses_ahead + (i + 1) * traces;
	for (size_t i = 0; i < traces; i++)
		relay->losses_ahead[i] = tc_stream_trace(stream, i)->losses_ahead;
	stream->losses_ahead = relay->losses_ahead;
	stream->retired_limit = BLOCK_BATCHES;
	tc_workers_start(&relay->workers, 1, work, relay);
	if (relay->workers.count)
		return relay;
	relay->stream = NULL;
	tc_merge_take_back(stream);
	tc_relay_stop(relay);
	return NULL;
}

/* With the lock held. Reading for the merge is better than waiting for it. */
static bool help(struct tc_relay *relay)
{
	bool helped;

	if (!relay->stream->ahead)
		return false;
	pthread_mutex_unlock(&relay->workers.lock);
	helped = tc_ahead_help(relay->stream->ahead);
	pthread_mutex_lock(&relay->workers.lock);
	return helped;
}

static void take_block(struct tc_relay *relay)
{
	struct tc_workers *workers = &relay->workers;

	pthread_mutex_lock(&workers->lock);
	relay->freed += relay->in_use != NULL;
	if (relay->filled - relay->freed <= BLOCKS / 2)
		pthread_cond_signal(&workers->wanted);
	while (relay->filled == relay->freed)
		if (!help(relay) && relay->filled == relay->freed)
			pthread_cond_wait(&workers->ready, &workers->lock);
	relay->in_use = &relay->blocks[relay->freed % BLOCKS];
	relay->given = 0;
	pthread_mutex_unlock(&workers->lock);
}

size_t tc_relay_next(struct tc_relay *relay, const struct tc_brief **events)
{
	const struct block *block = relay->in_use;
	size_t first;

	if (!block || (block->count && relay->given == block->count))
		take_block(relay);
	block = relay->in_use;
	first = relay->given;
	for (size_t i = 0; first == block->change_at && i < relay->stream->traces.count; i++)
		tc_stream_trace(relay->stream, i)->losses_ahead = block->losses_ahead[i];
	relay->given = first < block->change_at ? block->change_at : block->count;
	*events = block->events + first;
	return relay->given - first;
}

void tc_relay_stop(struct tc_relay *relay)
{
	if (!relay)
		return;
	tc_workers_stop(&relay->workers);
	if (relay->stream) {
		tc_merge_take_back(relay->stream);
		tc_stream_stop(relay->stream);
	}
	for (size_t i = 0; i < BLOCKS; i++)
		for (size_t batch = 0; batch < BLOCK_BATCHES; batch++)
			tc_batch_free(&relay->blocks[i].batches[batch]);
	free(relay->losses_ahead);
	free(relay);
}
