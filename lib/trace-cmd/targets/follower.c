#include "targets/follower.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/io.h"

/* A search is followed by a rest so many times as long, within these bounds. */
#define REST_FACTOR 50
#define LEAST_REST_NS (40 * TC_NS_PER_MS)
#define MOST_REST_NS (250 * TC_NS_PER_MS)

void tc_follower_free(struct tc_follower *follower)
{
	if (follower->started)
		tc_target_watch_close(&follower->watch);
	if (follower->anchor)
		waitpid(follower->anchor, NULL, __WALL);
	free(follower->lists.items);
	tc_map_free(&follower->members, NULL);
	tc_pids_free(&follower->busy);
}

static int add_to_all(const struct tc_follower *follower, enum tc_task_list_file file,
		      const struct tc_pids *tasks, struct tc_error *err)
{
	for (size_t i = 0; i < follower->lists.count; i++)
		if (tc_task_list_add(&follower->lists.items[i], file, tasks, err))
			return -1;
	return 0;
}

/*
 * An empty list would pass every task, so it starts with a zombie of ours, which does nothing and
 * keeps its id. Without an exit signal, no wait for our other children finds it.
 */
static int make_anchor(struct tc_follower *follower, struct tc_error *err)
{
	const pid_t child = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
	siginfo_t end;

	if (!child)
		_exit(0);
	if (child < 0)
		return tc_fail_errno(err, "cannot make a process");
	follower->anchor = child;
	waitid(P_PID, (id_t)child, &end, WEXITED | WNOWAIT | __WALL);
	return 0;
}

int tc_follower_start(struct tc_follower *follower, struct tc_error *err)
{
	const struct tc_targets *targets = follower->targets;
	const bool narrows = !targets->roster;
	TC_AUTO_PIDS struct tc_pids left_out = { 0 };

	tc_target_watch_open(&follower->watch, targets);
	follower->started = true;
	for (size_t i = 0; i < follower->lists.count; i++) {
		struct tc_task_list *list = &follower->lists.items[i];

		list->without_idle = !narrows;
		if (tc_tracefs_set(list->fs, list->instance,
				   tc_task_list_file(list, TC_FORK_OPTION),
				   narrows && !targets->no_inherit ? "1" : "0", err))
			return -1;
	}
	/* Sifting is work for our own threads, which must not make more of it. */
	if (!narrows)
		return tc_proc_threads(&targets->left_out, &left_out, err)
			       ? -1
			       : add_to_all(follower, TC_UNTRACED_TASKS, &left_out, err);
	if (make_anchor(follower, err))
		return -1;
	return add_to_all(follower, TC_TRACED_TASKS, &(struct tc_pids){ &follower->anchor, 1 },
			  err);
}

int tc_follower_admit(struct tc_follower *follower, const struct tc_pids *processes,
		      struct tc_error *err)
{
	bool added = processes->count;

	for (int pass = 0; pass < TC_TASK_LIST_PASSES && added; pass++) {
		TC_AUTO_PIDS struct tc_pids threads = { 0 };

		added = pass == 0;
		if (tc_proc_threads(processes, &threads, err))
			return -1;
		for (size_t i = 0; i < follower->lists.count; i++) {
			const struct tc_task_list *list = &follower->lists.items[i];
			const ssize_t missing =
				follower->targets->roster
					? 0
					: tc_task_list_complete(list, &threads, err);

			if (missing < 0 || tc_task_list_readmit(list, &threads, err))
				return -1;
			added |= missing > 0;
		}
		for (size_t i = 0; i < threads.count && follower->busy.count; i++)
			if (tc_pids_contain(&follower->busy, threads.items[i]))
				tc_warn(follower->log,
					"task %d lacks its first moments: before it joined it was "
					"so busy that the kernel was told to leave it out",
					threads.items[i]);
		if (tc_pids_subtract(&follower->busy, &threads, err))
			return -1;
	}
	return 0;
}

static int announce(const struct tc_follower *follower, const struct tc_pids *processes,
		    bool joined, struct tc_error *err)
{
	return follower->changed && processes->count && !follower->targets->roster
		       ? follower->changed(follower->context, processes, joined, err)
		       : 0;
}

static int take_up(struct tc_follower *follower, const struct tc_pids *processes,
		   struct tc_pids *joined, struct tc_error *err)
{
	struct tc_targets *targets = follower->targets;
	bool fresh = false;

	/* As happens on a CPU that came online later, of which perf tells nothing. */
	for (size_t i = 0; targets->roster && i < processes->count; i++)
		if (!tc_roster_has(targets->roster, &fresh, processes->items[i], UINT64_MAX))
			targets->roster_is_wrong = true;
	if (announce(follower, processes, true, err) || tc_follower_admit(follower, processes, err))
		return -1;
	return tc_pids_add_all(joined, processes, err);
}

/* The kernel lists the children of members too, and one of those may leave before any search. */
static int find_strays(struct tc_follower *follower, const struct tc_pids *listed,
		       struct tc_pids *left, struct tc_error *err)
{
	const struct tc_map *known = &follower->targets->known;
	struct tc_map before = follower->members;
	int result = 0;

	follower->members = (struct tc_map){ 0 };
	for (size_t i = 0; i < listed->count && !result; i++) {
		const uint32_t tid = (uint32_t)listed->items[i];
		const pid_t pid = tc_map_get(&before, tid) ? 0 : tc_proc_process_of((pid_t)tid);

		if (!pid || tc_map_get(known, (uint32_t)pid))
			result = tc_map_put(&follower->members, tid, follower)
					 ? 0
					 : tc_fail_memory(err);
		else if (pid > 0 && pid != follower->anchor && !tc_pids_contain(left, pid))
			result = tc_pids_add(left, pid, err);
	}
	tc_map_free(&before, NULL);
	return result;
}

static int drop(struct tc_follower *follower, struct tc_pids *left, struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids threads = { 0 };
	struct tc_proc_task task;
	size_t kept = 0;

	/* One that is ending has left its cgroup too, but its last events are still wanted. */
	for (size_t i = 0; i < left->count; i++)
		if (tc_proc_task(left->items[i], &task) && task.bits)
			left->items[kept++] = left->items[i];
	left->count = kept;
	if (!follower->targets->roster && (tc_proc_threads(left, &threads, err) ||
					   add_to_all(follower, TC_UNTRACED_TASKS, &threads, err)))
		return -1;
	return announce(follower, left, false, err);
}

/* Without the fork option the kernel keeps the id of a task that has ended, for its next owner. */
static int leave_out_busy(struct tc_follower *follower, struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids ended = { 0 }, asked = { 0 };
	struct tc_proc_task task;

	if (tc_roster_take_busy(follower->targets->roster, &asked, err) ||
	    tc_pids_subtract(&asked, &follower->busy, err) ||
	    tc_pids_add_all(&follower->busy, &asked, err))
		return -1;
	for (size_t i = 0; i < follower->busy.count; i++)
		if (!tc_proc_task(follower->busy.items[i], &task) &&
		    tc_pids_add(&ended, follower->busy.items[i], err))
			return -1;
	for (size_t i = 0; i < follower->lists.count; i++)
		if (tc_task_list_readmit(&follower->lists.items[i], &ended, err))
			return -1;
	if (tc_pids_subtract(&follower->busy, &ended, err) || tc_pids_subtract(&asked, &ended, err))
		return -1;
	return add_to_all(follower, TC_UNTRACED_TASKS, &asked, err);
}

/* The list is read first, so that whoever is on it was born before the search. */
static int search(struct tc_follower *follower, bool is_due, struct tc_pids *joined,
		  struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids listed = { 0 }, untraced = { 0 }, found = { 0 }, left = { 0 };
	struct tc_targets *targets = follower->targets;
	const bool only_members = !targets->processes.count && !targets->threads.count;
	const uint64_t start = tc_monotonic_ns();
	uint64_t now;

	if (is_due && only_members &&
	    (tc_task_list_read(follower->lists.items, TC_TRACED_TASKS, &listed, err) ||
	     tc_task_list_read(follower->lists.items, TC_UNTRACED_TASKS, &untraced, err) ||
	     tc_pids_subtract(&listed, &untraced, err)))
		return -1;
	if (tc_targets_search(targets, &found, &left, err))
		return -1;
	now = tc_monotonic_ns();
	if (is_due)
		follower->next_search =
			now +
			TC_MIN(TC_MAX((now - start) * REST_FACTOR, LEAST_REST_NS), MOST_REST_NS);
	if (take_up(follower, &found, joined, err) ||
	    (is_due && find_strays(follower, &listed, &left, err)) || drop(follower, &left, err))
		return -1;
	return is_due && targets->roster ? leave_out_busy(follower, err) : 0;
}

int tc_follower_update(struct tc_follower *follower, struct tc_pids *joined, struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids told = { 0 }, found = { 0 };
	struct tc_targets *targets = follower->targets;
	const bool is_due = tc_monotonic_ns() >= follower->next_search;
	bool changed = false;

	if (tc_target_watch_read(&follower->watch, targets, &told, &changed, err) ||
	    tc_targets_add_known(targets, &told, &found, err) ||
	    take_up(follower, &found, joined, err) ||
	    ((changed || is_due) && search(follower, is_due, joined, err)))
		return -1;
	/* One that has just joined may have forked before the kernel knew of it. */
	return joined->count && !targets->roster ? search(follower, false, joined, err) : 0;
}
