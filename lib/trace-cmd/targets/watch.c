#include "targets/watch.h"

#include <fts.h>
#include <limits.h>
#include <sys/inotify.h>

#include "base/io.h"
#include "proc/cgroup.h"
#include "targets/connector.h"

/* So many are read at a time, so that a storm of forks does not hold up the recording. */
#define MOST_MESSAGES 4096

/* A folder that is watched already stays so. One beyond the kernel's limit is only searched. */
static void watch_folders(int fd, const struct tc_strings *folders)
{
	for (size_t i = 0; i < folders->count; i++) {
		FTS *walk = tc_cgroup_walk(folders->items[i]);

		for (const FTSENT *entry; walk && (entry = fts_read(walk));)
			if (entry->fts_info == FTS_D)
				inotify_add_watch(fd, entry->fts_path, IN_MODIFY | IN_CREATE);
		if (walk)
			fts_close(walk);
	}
}

void tc_target_watch_open(struct tc_target_watch *watch, const struct tc_targets *targets)
{
	watch->processes = tc_connector_open();
	watch->cgroups = targets->cgroups.count ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;
	if (watch->cgroups >= 0)
		watch_folders(watch->cgroups, &targets->cgroups);
}

void tc_target_watch_close(struct tc_target_watch *watch)
{
	tc_connector_close(&watch->processes);
	tc_close(&watch->cgroups);
}

static bool cgroups_have_changed(int fd, const struct tc_targets *targets)
{
	char events[4096] __attribute__((aligned(__alignof__(struct inotify_event))));
	const struct inotify_event *event;
	bool changed = false, grown = false;
	const ssize_t size = read(fd, events, sizeof(events));

	for (ssize_t at = 0; at < size; at += (ssize_t)(sizeof(*event) + event->len)) {
		event = (const struct inotify_event *)(events + at);
		grown |= (event->mask & (IN_CREATE | IN_Q_OVERFLOW)) != 0;
		changed |= event->len && (strcmp(event->name, "cgroup.procs") == 0 ||
					  strcmp(event->name, "tasks") == 0);
	}
	if (grown)
		watch_folders(fd, &targets->cgroups);
	return changed || grown;
}

/* clone3 can start a child in another cgroup, and writes to no file for that. */
static bool is_born_into_cgroup(const struct tc_targets *targets, const struct proc_event *event)
{
	const pid_t child = event->event_data.fork.child_pid;

	/* The children of members are followed anyway. */
	return event->what == PROC_EVENT_FORK && child == event->event_data.fork.child_tgid &&
	       !tc_map_get(&targets->known, (uint32_t)event->event_data.fork.parent_tgid) &&
	       tc_targets_have_cgroup_of(targets, child) > 0;
}

static bool becomes_user(const struct tc_targets *targets, const struct proc_event *event)
{
	return event->what == PROC_EVENT_UID &&
	       tc_targets_have_user(targets, event->event_data.id.e.euid) &&
	       tc_targets_have_user(targets, tc_proc_user_of(event->event_data.id.process_tgid));
}

int tc_target_watch_read(const struct tc_target_watch *watch, const struct tc_targets *targets,
			 struct tc_pids *joined, bool *search, struct tc_error *err)
{
	struct proc_event event;

	*search |= watch->cgroups >= 0 && cgroups_have_changed(watch->cgroups, targets);
	for (size_t i = 0; watch->processes >= 0 && i < MOST_MESSAGES &&
			   tc_connector_next(watch->processes, &event, search);
	     i++)
		if ((is_born_into_cgroup(targets, &event) &&
		     tc_pids_add(joined, event.event_data.fork.child_pid, err)) ||
		    (becomes_user(targets, &event) &&
		     tc_pids_add(joined, event.event_data.id.process_tgid, err)))
			return -1;
	return 0;
}
