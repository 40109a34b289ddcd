#include "trace/sweep.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/losses.h"
#include "base/text.h"

#define ROUND_INTERVAL_NS (250 * TC_NS_PER_MS)
/* Work is followed by a rest so many times as long, so it takes 2% of one CPU at most. */
#define REST_PER_WORK 50
#define STINT_NS TC_NS_PER_MS

static int count_losses(struct sweep *sweep, struct tc_error *err)
{
	sweep->lost[2] = sweep->lost[1];
	sweep->lost[1] = sweep->lost[0];
	sweep->lost[0] = 0;
	for (uint32_t cpu = 0; cpu < sweep->instance->cpus; cpu++) {
		TC_AUTO_BUF struct tc_buf stats = { 0 };

		if (tc_tracefs_read_stats(sweep->fs, sweep->instance->name, cpu, &stats, err))
			return -1;
		sweep->lost[0] += tc_statistics_lost(tc_buf_text(&stats));
	}
	return 0;
}

/* The kernel's list has the descendants too. */
static int list_tasks(struct sweep *sweep, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings words = { 0 };
	uint64_t tid;

	if (sweep->targets->everyone)
		return proc_list(&sweep->tasks, err, ".");
	if (tc_tracefs_get_words(sweep->fs, sweep->instance->name, "set_event_pid", &words, err))
		return -1;
	for (size_t i = 0; i < words.count; i++)
		if (tc_parse_unsigned(words.items[i], 10, &tid) &&
		    pids_add(&sweep->tasks, (pid_t)tid, err))
			return -1;
	return 0;
}

/*
 * After a loss all is noted in two rounds: until the first has reached them, tasks whose births
 * were lost cast doubt on what it notes.
 */
static bool follows_loss(const struct sweep *sweep)
{
	return sweep->lost[0] != sweep->lost[2];
}

static struct survey survey_of(const struct sweep *sweep)
{
	return (struct survey){ sweep->notes, sweep->targets, TC_ROLE_UNCHANGED, true };
}

static int begin_round(struct sweep *sweep, struct tc_error *err)
{
	tc_map_free(&sweep->visited, NULL);
	tc_map_free(&sweep->before, NULL);
	sweep->before = sweep->now;
	sweep->now = (struct tc_map){ 0 };
	return count_losses(sweep, err) ? -1 : list_tasks(sweep, err);
}

static int visit_task(struct sweep *sweep, pid_t task, struct tc_error *err)
{
	const struct survey survey = survey_of(sweep);
	const pid_t pid = proc_process_of(task);
	AUTO_PIDS struct pids threads = { 0 };

	if (pid <= 0 || pids_contain(&sweep->targets->left_out, pid) ||
	    tc_map_get(&sweep->visited, (uint32_t)pid))
		return 0;
	if (!tc_map_put(&sweep->visited, (uint32_t)pid, sweep))
		return tc_fail_memory(err);
	if (!follows_loss(sweep))
		return survey_list_links(pid, &sweep->links, err);
	/* The births of threads, which share the descriptors, may be among what was lost. */
	if (proc_list(&threads, err, "%d/task", pid))
		return -1;
	return survey_threads(&survey, pid, &threads, &sweep->links, err);
}

static int visit_link(struct sweep *sweep, struct survey_link link, struct tc_error *err)
{
	const struct survey survey = survey_of(sweep);
	TC_AUTO_BUF struct tc_buf path = { 0 };
	uint64_t hash;

	survey_read_link(&path, link);
	hash = tc_hash(tc_hash(0, &link, sizeof(link)), path.data, path.size);
	if (follows_loss(sweep) || !tc_map_get(&sweep->before, hash))
		survey_note_link(&survey, link);
	return tc_map_put(&sweep->now, hash, sweep) ? 0 : tc_fail_memory(err);
}

static bool in_round(const struct sweep *sweep)
{
	return sweep->links.count || sweep->tasks.count;
}

/* Steps are small, since the kernel's buffers fill meanwhile. */
static int step(struct sweep *sweep, struct tc_error *err)
{
	if (sweep->links.count)
		return visit_link(sweep, sweep->links.items[--sweep->links.count], err);
	if (sweep->tasks.count)
		return visit_task(sweep, sweep->tasks.items[--sweep->tasks.count], err);
	return begin_round(sweep, err);
}

int sweep_continue(struct sweep *sweep, struct tc_error *err)
{
	const uint64_t start = tc_monotonic_ns();
	uint64_t now;

	if (!sweep->resume_at)
		sweep->resume_at = start + ROUND_INTERVAL_NS;
	if (start < sweep->resume_at)
		return 0;
	do {
		if (step(sweep, err))
			return -1;
		now = tc_monotonic_ns();
	} while (in_round(sweep) && now - start < STINT_NS);
	sweep->resume_at = now + TC_MAX(REST_PER_WORK * (now - start),
					in_round(sweep) ? 0 : ROUND_INTERVAL_NS);
	return 0;
}

void sweep_free(struct sweep *sweep)
{
	pids_free(&sweep->tasks);
	free(sweep->links.items);
	tc_map_free(&sweep->before, NULL);
	tc_map_free(&sweep->now, NULL);
	tc_map_free(&sweep->visited, NULL);
}
