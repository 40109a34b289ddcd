#include "tracing/sweep.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/io.h"
#include "base/losses.h"
#include "base/text.h"
#include "tracing/survey.h"

#define ROUND_INTERVAL_NS (250 * TC_NS_PER_MS)
/* Work is followed by a rest so many times as long, so it takes 2% of one CPU at most. */
#define REST_PER_WORK 50
#define STINT_NS TC_NS_PER_MS

static int count_losses(struct sweep *sweep, struct tc_error *err)
{
	sweep->lost_earlier = sweep->lost;
	sweep->lost = 0;
	for (uint32_t cpu = 0; cpu < sweep->instance->cpus; cpu++) {
		TC_AUTO_FREE char *statistics = NULL;
		char file[64];

		snprintf(file, sizeof(file), "per_cpu/cpu%u/stats", cpu);
		statistics = tc_tracefs_get(sweep->fs, sweep->instance->name, file, err);
		if (!statistics)
			return -1;
		sweep->lost += tc_statistics_lost(statistics);
	}
	return 0;
}

/* The kernel's list has the descendants too. */
static int list_tasks(struct sweep *sweep, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings words = { 0 };
	uint64_t tid;

	if (sweep->targets->everyone)
		return proc_list(&sweep->waiting, err, ".");
	if (tc_tracefs_get_words(sweep->fs, sweep->instance->name, "set_event_pid", &words, err))
		return -1;
	for (size_t i = 0; i < words.count; i++)
		if (tc_parse_unsigned(words.items[i], 10, &tid) &&
		    pids_add(&sweep->waiting, (pid_t)tid, err))
			return -1;
	return 0;
}

static int begin_round(struct sweep *sweep, struct tc_error *err)
{
	tc_map_free(&sweep->before, free);
	sweep->before = sweep->now;
	sweep->now = (struct tc_map){ 0 };
	return count_losses(sweep, err) ? -1 : list_tasks(sweep, err);
}

static int hash_descriptors(pid_t pid, uint64_t *hash, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };
	AUTO_PIDS struct pids fds = { 0 };

	if (proc_list(&fds, err, "%d/fd", pid))
		return -1;
	for (size_t i = 0; i < TC_MIN(fds.count, MOST_SURVEYED_DESCRIPTORS); i++) {
		proc_link(&path, "%d/fd/%d", pid, fds.items[i]);
		*hash = tc_hash(*hash + (uint32_t)fds.items[i], path.data, path.size);
	}
	return 0;
}

/*
 * A process is noted only if it has changed since the previous round, and twice after a loss: until
 * the first round has reached them, tasks whose births were lost cast doubt on what it notes.
 */
static int visit(struct sweep *sweep, pid_t task, struct tc_error *err)
{
	const struct survey survey = { sweep->notes, sweep->targets, TC_ROLE_UNCHANGED, true };
	const pid_t pid = proc_process_of(task);
	AUTO_PIDS struct pids threads = { 0 };
	const uint64_t *old;
	uint64_t *hash;

	if (pid <= 0 || pids_contain(&sweep->targets->left_out, pid) ||
	    tc_map_get(&sweep->now, (uint32_t)pid))
		return 0;
	hash = tc_map_obtain(&sweep->now, (uint32_t)pid, sizeof(*hash));
	if (!hash)
		return tc_fail_memory(err);
	*hash = sweep->lost + sweep->lost_earlier;
	if (hash_descriptors(pid, hash, err))
		return -1;
	old = tc_map_get(&sweep->before, (uint32_t)pid);
	if (old && *old == *hash)
		return 0;
	/* The births of threads, which share the descriptors, may be among what was lost. */
	if (sweep->lost ? proc_list(&threads, err, "%d/task", pid) : pids_add(&threads, pid, err))
		return -1;
	return survey_process(&survey, pid, &threads, err);
}

int sweep_continue(struct sweep *sweep, struct tc_error *err)
{
	const uint64_t start = tc_monotonic_ns();
	uint64_t now;

	if (!sweep->resume_at)
		sweep->resume_at = start + ROUND_INTERVAL_NS;
	if (start < sweep->resume_at)
		return 0;
	if (!sweep->waiting.count && begin_round(sweep, err))
		return -1;
	do {
		if (sweep->waiting.count &&
		    visit(sweep, sweep->waiting.items[--sweep->waiting.count], err))
			return -1;
		now = tc_monotonic_ns();
	} while (sweep->waiting.count && now - start < STINT_NS);
	sweep->resume_at = now + TC_MAX(REST_PER_WORK * (now - start),
					sweep->waiting.count ? 0 : ROUND_INTERVAL_NS);
	return 0;
}

void sweep_free(struct sweep *sweep)
{
	pids_free(&sweep->waiting);
	tc_map_free(&sweep->before, free);
	tc_map_free(&sweep->now, free);
}
