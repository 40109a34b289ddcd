#include "targets/watch.h"

#include <fts.h>
#include <limits.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <linux/netlink.h>
#include <sys/inotify.h>
#include <sys/socket.h>

#include "base/io.h"
#include "proc/cgroup.h"

#define RECEIVE_BYTES (4 * TC_MIB)
/* So many are read at a time, so that a storm of forks does not hold up the recording. */
#define MOST_MESSAGES 4096
#define PAYLOAD_AT (NLMSG_HDRLEN + sizeof(struct cn_msg))

static bool subscribe(int fd, enum proc_cn_mcast_op operation)
{
	uint8_t message[PAYLOAD_AT + sizeof(operation)];
	const struct nlmsghdr header = { .nlmsg_len = sizeof(message), .nlmsg_type = NLMSG_DONE };
	const struct cn_msg to = { .id = { CN_IDX_PROC, CN_VAL_PROC }, .len = sizeof(operation) };

	memcpy(message, &header, sizeof(header));
	memcpy(message + NLMSG_HDRLEN, &to, sizeof(to));
	memcpy(message + PAYLOAD_AT, &operation, sizeof(operation));
	return send(fd, message, sizeof(message), 0) == sizeof(message);
}

static int open_connector(void)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = CN_IDX_PROC };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_CONNECTOR);

	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ RECEIVE_BYTES }, sizeof(int));
	if (fd >= 0 && (bind(fd, (const struct sockaddr *)&address, sizeof(address)) ||
			!subscribe(fd, PROC_CN_MCAST_LISTEN)))
		tc_close(&fd);
	return fd;
}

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
	watch->processes = open_connector();
	watch->cgroups = targets->cgroups.count ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;
	if (watch->cgroups >= 0)
		watch_folders(watch->cgroups, &targets->cgroups);
}

void tc_target_watch_close(struct tc_target_watch *watch)
{
	if (watch->processes >= 0)
		subscribe(watch->processes, PROC_CN_MCAST_IGNORE);
	tc_close(&watch->processes);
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

static int tell_reader(struct tc_membership *membership, struct tc_crossing crossing,
		       struct tc_error *err)
{
	struct tc_crossing *place;

	if (!membership->is_sifted)
		return 0;
	if (membership->taken == membership->crossings.count)
		membership->taken = membership->crossings.count = 0;
	place = TC_PUSH(&membership->crossings);
	if (!place)
		return tc_fail_memory(err);
	*place = crossing;
	return 0;
}

/* clone3 can start a child in another cgroup, and writes to no file for that. */
static int on_fork(struct tc_targets *targets, const struct proc_event *event,
		   struct tc_pids *joined, struct tc_error *err)
{
	const pid_t child = event->event_data.fork.child_pid;
	TC_AUTO_BUF struct tc_buf text = { 0 };
	const char *path;

	if (!targets->cgroup_paths.count || child != event->event_data.fork.child_tgid)
		return 0;
	path = tc_cgroup_of(child, &text);
	if (!path || !tc_targets_have_cgroup(targets, path, strlen(path)))
		return 0;
	if (tell_reader(&targets->membership,
			(struct tc_crossing){ event->timestamp_ns, child, TC_FOUND_AFTER_FORK },
			err))
		return -1;
	/* The kernel follows the children of members by itself. */
	return tc_map_get(&targets->known, (uint32_t)event->event_data.fork.parent_tgid)
		       ? 0
		       : tc_pids_add(joined, child, err);
}

static int on_new_user(struct tc_targets *targets, const struct proc_event *event,
		       struct tc_pids *joined, struct tc_error *err)
{
	const pid_t process = event->event_data.id.process_tgid;
	const bool joins = tc_targets_have_user(targets, event->event_data.id.e.euid);
	const struct tc_crossing crossing = { event->timestamp_ns, event->event_data.id.process_pid,
					      joins ? TC_JOINS : TC_LEAVES };

	if (!targets->users.count)
		return 0;
	if (tell_reader(&targets->membership, crossing, err))
		return -1;
	return joins && tc_targets_have_user(targets, tc_proc_user_of(process))
		       ? tc_pids_add(joined, process, err)
		       : 0;
}

int tc_target_watch_read(const struct tc_target_watch *watch, struct tc_targets *targets,
			 struct tc_pids *joined, bool *search, struct tc_error *err)
{
	*search |= watch->cgroups >= 0 && cgroups_have_changed(watch->cgroups, targets);
	for (size_t i = 0; watch->processes >= 0 && i < MOST_MESSAGES; i++) {
		struct proc_event event = { 0 };
		uint8_t message[PAYLOAD_AT + sizeof(event)];
		struct sockaddr_nl from = { 0 };
		const ssize_t size =
			recvfrom(watch->processes, message, sizeof(message), 0,
				 (struct sockaddr *)&from, &(socklen_t){ sizeof(from) });

		*search |= size < 0 && errno == ENOBUFS;
		if (size < 0)
			break;
		if (from.nl_pid || (size_t)size < PAYLOAD_AT)
			continue;
		memcpy(&event, message + PAYLOAD_AT, (size_t)size - PAYLOAD_AT);
		if ((event.what == PROC_EVENT_FORK && on_fork(targets, &event, joined, err)) ||
		    (event.what == PROC_EVENT_UID && on_new_user(targets, &event, joined, err)))
			return -1;
	}
	return 0;
}
