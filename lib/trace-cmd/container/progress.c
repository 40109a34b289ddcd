#include "container/progress.h"

#include <stdio.h>

#include "base/cursor.h"

#define PROGRESS_VERSION 1
#define RUN_WORDS (sizeof(struct tc_run_progress) / sizeof(uint64_t))

int tc_progress_save(struct tc_spool *spool, const struct tc_progress *progress, bool durable,
		     struct tc_error *err)
{
	const uint64_t *words = (const uint64_t *)progress->runs;
	TC_AUTO_BUF struct tc_buf out = { 0 };

	tc_buf_add_integer(&out, PROGRESS_VERSION, 1, true);
	tc_buf_add_integer(&out, progress->stage, 1, true);
	tc_buf_add_integer(&out, progress->is_last, 1, true);
	tc_buf_add_integer(&out, progress->cut_short, 1, true);
	tc_buf_add_string(&out, progress->path);
	tc_buf_add_integer(&out, progress->size, 8, true);
	tc_buf_add_integer(&out, progress->writer_state.size, 4, true);
	tc_buf_add(&out, progress->writer_state.data, progress->writer_state.size);
	for (size_t i = 0; i < spool->run_count * RUN_WORDS; i++)
		tc_buf_add_integer(&out, words[i], 8, true);
	return tc_spool_put(spool, TC_SPOOL_PROGRESS, &out, durable, err);
}

static bool decode(const struct tc_buf *stored, size_t run_count, struct tc_progress *progress)
{
	struct tc_cursor cursor = tc_cursor(stored->data, stored->size, true);
	uint64_t *words = (uint64_t *)progress->runs;
	const void *state;
	size_t state_size;

	if (tc_cursor_u8(&cursor) != PROGRESS_VERSION)
		return false;
	progress->stage = tc_cursor_u8(&cursor);
	progress->is_last = tc_cursor_u8(&cursor);
	progress->cut_short = tc_cursor_u8(&cursor);
	snprintf(progress->path, sizeof(progress->path), "%s", tc_cursor_string(&cursor));
	progress->size = tc_cursor_u64(&cursor);
	state_size = tc_cursor_u32(&cursor);
	state = tc_cursor_bytes(&cursor, state_size);
	if (state)
		tc_buf_add(&progress->writer_state, state, state_size);
	for (size_t i = 0; i < run_count * RUN_WORDS; i++)
		words[i] = tc_cursor_u64(&cursor);
	return !cursor.overrun && progress->stage <= TC_STAGE_WHOLE;
}

int tc_progress_load(struct tc_spool *spool, struct tc_progress *progress, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf stored = { 0 };

	progress->runs = tc_allocate((spool->run_count + 1) * sizeof(*progress->runs), err);
	if (!progress->runs || tc_spool_get(spool, TC_SPOOL_PROGRESS, &stored, err))
		return -1;
	if (stored.size && !decode(&stored, spool->run_count, progress))
		return tc_fail(err, EBADMSG, "%s/" TC_SPOOL_PROGRESS " is damaged", spool->path);
	return tc_buf_check(&progress->writer_state, err);
}

void tc_progress_free(struct tc_progress *progress)
{
	tc_buf_free(&progress->writer_state);
	free(progress->runs);
	*progress = (struct tc_progress){ 0 };
}

uint64_t tc_spool_size(struct tc_spool *spool)
{
	TC_AUTO(tc_progress_free) struct tc_progress progress = { 0 };
	struct tc_error err;
	TC_AUTO_FREE struct tc_run_extent *extents = tc_spool_survey(spool, &err);
	uint64_t size = 0;

	if (!extents || tc_progress_load(spool, &progress, &err))
		return 0;
	for (size_t i = 0; i < spool->run_count; i++) {
		const uint64_t first = TC_MAX(extents[i].first, progress.runs[i].taken);

		size += TC_MAX(first, extents[i].end) - first;
	}
	return size;
}
