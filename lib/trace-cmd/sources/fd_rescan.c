#include "sources/fd_rescan.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/losses.h"

#define ROUND_INTERVAL_NS (250 * TC_NS_PER_MS)
/* Work is followed by a rest so many times as long, so it takes 2% of one CPU at most. */
#define REST_PER_WORK 50
#define STINT_NS TC_NS_PER_MS

static int count_losses(struct tc_fd_rescan *rescan, struct tc_error *err)
{
	rescan->lost[2] = rescan->lost[1];
	rescan->lost[1] = rescan->lost[0];
	rescan->lost[0] = rescan->restarts;
	for (uint32_t cpu = 0; cpu < rescan->instance.cpus; cpu++) {
		TC_AUTO_BUF struct tc_buf stats = { 0 };

		if (!tc_tracefs_has_cpu(rescan->fs, cpu))
			continue;
		if (tc_tracefs_read_stats(rescan->fs, rescan->instance.name, cpu, &stats, err))
			return -1;
		rescan->lost[0] += tc_statistics_lost(tc_buf_text(&stats));
	}
	return 0;
}

static int list_tasks(struct tc_fd_rescan *rescan, struct tc_error *err)
{
	if (rescan->targets->everyone)
		return tc_proc_list(&rescan->tasks, err, ".");
	if (rescan->targets->roster)
		return tc_targets_known(rescan->targets, &rescan->tasks, err);
	return tc_targets_in_kernel(rescan->fs, rescan->instance.name, &rescan->tasks, err);
}

/*
 * After a loss, everything is noted again in each of two rounds. One is not enough: the view trusts
 * no path while a task whose birth was lost, and which may share it, has not been noted.
 */
static bool follows_loss(const struct tc_fd_rescan *rescan)
{
	return rescan->lost[0] != rescan->lost[2];
}

static struct tc_proc_snapshot snapshot_of(const struct tc_fd_rescan *rescan)
{
	return (struct tc_proc_snapshot){ rescan->notes, rescan->targets, TC_ROLE_UNCHANGED, true,
					  .only_sharing = !follows_loss(rescan) };
}

static int begin_round(struct tc_fd_rescan *rescan, struct tc_error *err)
{
	rescan->rounds++;
	tc_map_free(&rescan->visited, NULL);
	tc_map_free(&rescan->before, NULL);
	rescan->before = rescan->now;
	rescan->now = (struct tc_map){ 0 };
	return count_losses(rescan, err) ? -1 : list_tasks(rescan, err);
}

static int visit_task(struct tc_fd_rescan *rescan, pid_t task, struct tc_error *err)
{
	const struct tc_proc_snapshot snapshot = snapshot_of(rescan);
	const pid_t pid = tc_proc_process_of(task);

	if (pid <= 0 || tc_pids_contain(&rescan->targets->left_out, pid) ||
	    tc_map_get(&rescan->visited, (uint32_t)pid))
		return 0;
	if (!tc_map_put(&rescan->visited, (uint32_t)pid, rescan))
		return tc_fail_memory(err);
	if (!follows_loss(rescan) && rescan->rounds > 1)
		return tc_proc_snapshot_list_links(pid, &rescan->links, err);
	/* The births of its threads may have been lost, or have come before tracing was on. */
	return tc_proc_snapshot_threads(&snapshot, pid, &rescan->links, err);
}

static int visit_link(struct tc_fd_rescan *rescan, struct tc_fd_link link, struct tc_error *err)
{
	const struct tc_proc_snapshot snapshot = snapshot_of(rescan);
	TC_AUTO_BUF struct tc_buf path = { 0 };
	uint64_t hash;

	tc_proc_snapshot_read_link(&path, link);
	hash = tc_hash(tc_hash(0, &link, sizeof(link)), path.data, path.size);
	if (follows_loss(rescan) || !tc_map_get(&rescan->before, hash))
		tc_proc_snapshot_note_link(&snapshot, link);
	return tc_map_put(&rescan->now, hash, rescan) ? 0 : tc_fail_memory(err);
}

static bool in_round(const struct tc_fd_rescan *rescan)
{
	return rescan->links.count || rescan->tasks.count;
}

/* Steps are small, since the kernel's buffers fill meanwhile. */
static int step(struct tc_fd_rescan *rescan, struct tc_error *err)
{
	if (rescan->links.count)
		return visit_link(rescan, rescan->links.items[--rescan->links.count], err);
	if (rescan->tasks.count)
		return visit_task(rescan, rescan->tasks.items[--rescan->tasks.count], err);
	return begin_round(rescan, err);
}

int tc_fd_rescan_continue(struct tc_fd_rescan *rescan, struct tc_error *err)
{
	const uint64_t start = tc_monotonic_ns();
	uint64_t now;

	if (!rescan->resume_at)
		rescan->resume_at = start + ROUND_INTERVAL_NS;
	if (start < rescan->resume_at)
		return 0;
	do {
		if (step(rescan, err))
			return -1;
		now = tc_monotonic_ns();
	} while (in_round(rescan) && now - start < STINT_NS);
	rescan->resume_at = now + TC_MAX(REST_PER_WORK * (now - start),
					 in_round(rescan) ? 0 : ROUND_INTERVAL_NS);
	return 0;
}

void tc_fd_rescan_restart(struct tc_fd_rescan *rescan)
{
	rescan->restarts++;
	rescan->tasks.count = rescan->links.count = 0;
	rescan->resume_at = tc_monotonic_ns();
}

void tc_fd_rescan_free(struct tc_fd_rescan *rescan)
{
	tc_pids_free(&rescan->tasks);
	free(rescan->links.items);
	tc_map_free(&rescan->before, NULL);
	tc_map_free(&rescan->now, NULL);
	tc_map_free(&rescan->visited, NULL);
}
