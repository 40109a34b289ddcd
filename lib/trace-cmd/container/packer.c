#include "container/packer.h"

#include "base/workers.h"

/* Enough that no thread runs dry, and few enough to stay in the cache. */
#define JOBS_PER_THREAD 4

struct job {
	struct tc_buf pages, block;
	bool done;
};

struct tc_packer {
	struct tc_codec codec; /* the caller's; each worker has a like one */
	struct tc_workers workers;

	/* How many jobs have come so far. They lie in a ring, where the next one is being filled.
	 */
	uint64_t taken, begun, submitted;
	size_t job_count;
	struct job jobs[];
};

static struct job *job_at(struct tc_packer *packer, uint64_t number)
{
	return &packer->jobs[number % packer->job_count];
}

/* With the lock held. If no job waits, it waits for OTHERWISE. */
static void pack_or_wait(struct tc_packer *packer, struct tc_codec *codec,
			 pthread_cond_t *otherwise)
{
	struct job *job = job_at(packer, packer->begun);

	if (packer->begun == packer->submitted) {
		pthread_cond_wait(otherwise, &packer->workers.lock);
		return;
	}
	packer->begun++;
	pthread_mutex_unlock(&packer->workers.lock);
	job->block.size = 0;
	job->block.failed |= job->pages.failed;
	tc_codec_add_block(codec, job->pages.data, job->pages.size, &job->block);
	job->pages.size = 0;
	pthread_mutex_lock(&packer->workers.lock);
	job->done = true;
	pthread_cond_signal(&packer->workers.ready);
}

static void *work(void *argument)
{
	struct tc_packer *packer = argument;
	struct tc_codec codec = { packer->codec.compression, packer->codec.big_endian };

	pthread_mutex_lock(&packer->workers.lock);
	while (!packer->workers.stopping)
		pack_or_wait(packer, &codec, &packer->workers.wanted);
	pthread_mutex_unlock(&packer->workers.lock);
	tc_codec_free(&codec);
	return NULL;
}

struct tc_packer *tc_packer_new(enum tc_compression compression, bool big_endian, unsigned threads,
				struct tc_error *err)
{
	const size_t workers = TC_MIN(TC_MAX(threads, 1), TC_MOST_WORKERS) - 1;
	const size_t jobs = workers ? JOBS_PER_THREAD * (workers + 1) : 1;
	struct tc_packer *packer = tc_allocate(sizeof(*packer) + jobs * sizeof(struct job), err);

	if (!packer)
		return NULL;
	packer->codec = (struct tc_codec){ compression, big_endian };
	packer->job_count = jobs;
	tc_workers_start(&packer->workers, workers, work, packer);
	return packer;
}

void tc_packer_free(struct tc_packer *packer)
{
	if (!packer)
		return;
	tc_workers_stop(&packer->workers);
	for (size_t i = 0; i < packer->job_count; i++) {
		tc_buf_free(&packer->jobs[i].pages);
		tc_buf_free(&packer->jobs[i].block);
	}
	tc_codec_free(&packer->codec);
	free(packer);
}

struct tc_buf *tc_packer_pages(struct tc_packer *packer)
{
	return &job_at(packer, packer->submitted)->pages;
}

void tc_packer_submit(struct tc_packer *packer)
{
	const struct tc_buf *pages = tc_packer_pages(packer);

	if (!pages->size && !pages->failed)
		return;
	pthread_mutex_lock(&packer->workers.lock);
	packer->submitted++;
	pthread_mutex_unlock(&packer->workers.lock);
	pthread_cond_signal(&packer->workers.wanted);
}

const struct tc_buf *tc_packer_take(struct tc_packer *packer, bool all)
{
	const uint64_t pending = packer->submitted - packer->taken;
	struct job *job = job_at(packer, packer->taken);
	bool done;

	if (!pending)
		return NULL;
	pthread_mutex_lock(&packer->workers.lock);
	while (!job->done && (all || pending == packer->job_count))
		pack_or_wait(packer, &packer->codec, &packer->workers.ready);
	done = job->done;
	job->done = false;
	pthread_mutex_unlock(&packer->workers.lock);
	packer->taken += done;
	return done ? &job->block : NULL;
}
