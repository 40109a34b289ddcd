#include "sources/proc_snapshot.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>

#include "base/io.h"

/* Descriptors beyond so many in one process show no path until they are opened anew. */
#define MOST_DESCRIPTORS 65536

/* Of the threads that share descriptors, or a working folder, the first stands for all. */
struct owners {
	struct tc_pids of_files, of_folders;
};

/* Threads are compared with so many owners at most, or the work would grow by the square. */
#define MOST_COMPARED 16

/* A thread that ends lets go of its memory before its descriptors and its folder. */
static bool has_memory(pid_t tid)
{
	struct tc_proc_task task;

	return tc_proc_task(tid, &task) && task.bits;
}

/*
 * Threads are taken to share, as nearly all do, where the kernel cannot compare them or one has
 * begun to end: it may still have changed what they share after the time of its note.
 */
static int find_owner(struct tc_pids *owners, pid_t tid, enum kcmp_type type, uint64_t *owner,
		      struct tc_error *err)
{
	for (size_t i = 0; i < TC_MIN(owners->count, MOST_COMPARED); i++) {
		*owner = (uint32_t)owners->items[i];
		if (syscall(SYS_kcmp, owners->items[i], tid, type, 0UL, 0UL) <= 0 ||
		    !has_memory(tid) || !has_memory(owners->items[i]))
			return 0;
	}
	*owner = (uint32_t)tid;
	return tc_pids_add(owners, tid, err);
}

/* The time is from before /proc is read, so that whatever changes it comes later in the trace. */
static int add_threads(const struct tc_proc_snapshot *snapshot, pid_t pid,
		       const struct tc_pids *threads, struct owners *owners, struct tc_error *err)
{
	const uint64_t time = snapshot->time ? snapshot->time : tc_monotonic_ns();
	size_t first = 0;

	/* The leader may have ended before the others, and then has nothing to stand for. */
	while (first + 1 < threads->count && !has_memory(threads->items[first]))
		first++;
	for (size_t i = 0; i < threads->count; i++) {
		const pid_t tid = threads->items[(first + i) % threads->count];
		const bool hidden = snapshot->role == TC_ROLE_SHOWN &&
				    !tc_targets_show(snapshot->targets, pid, tid);
		struct tc_note note = { TC_NOTE_TASK, 0, time, tid };
		struct tc_proc_task task = { 0 };

		/* One that has gone since it was listed may have changed descriptors meanwhile. */
		if (!tc_proc_task(tid, &task) && !(snapshot->with_paths && i))
			continue;
		note.values[0].number = (uint32_t)pid;
		note.values[1].text = snapshot->only_sharing ? NULL : task.name;
		note.values[2].number = snapshot->only_sharing ? 0 : task.bits;
		note.values[3].number = hidden ? TC_ROLE_WATCHED : snapshot->role;
		if (find_owner(&owners->of_files, tid, KCMP_FILES, &note.values[4].number, err) ||
		    find_owner(&owners->of_folders, tid, KCMP_FS, &note.values[5].number, err))
			return -1;
		tc_notes_add(snapshot->notes, &note);
	}
	return 0;
}

const char *tc_proc_snapshot_read_link(struct tc_buf *out, struct tc_fd_link link)
{
	return link.fd == AT_FDCWD ? tc_proc_link(out, "%d/cwd", link.tid)
				   : tc_proc_link(out, "%d/fd/%d", link.tid, link.fd);
}

/* The link is read between two notes, so the trace shows whether it changed meanwhile. */
void tc_proc_snapshot_note_link(const struct tc_proc_snapshot *snapshot, struct tc_fd_link link)
{
	const pid_t tid = link.tid;
	const int fd = link.fd;
	TC_AUTO_BUF struct tc_buf target = { 0 }, info = { 0 };
	const struct tc_note lookup = {
		TC_NOTE_LOOKUP, 0, tc_monotonic_ns(), tid, { { (uint32_t)fd } }
	};
	const char *const path = tc_proc_snapshot_read_link(&target, link);
	struct tc_note note = { TC_NOTE_DESCRIPTOR, 0, 0, tid, { { (uint32_t)fd } } };

	note.values[1].text = path;
	if (fd != AT_FDCWD)
		note.values[2].number =
			!!(tc_proc_value(tc_proc_text(&info, "%d/fdinfo/%d", tid, fd), "flags", 8) &
			   O_CLOEXEC);
	/* Until its exec, our child has our own descriptors too. */
	if (!*path || (snapshot->role == TC_ROLE_LAUNCHING && note.values[2].number))
		return;
	note.time = tc_monotonic_ns();
	tc_notes_add(snapshot->notes, &lookup);
	tc_notes_add(snapshot->notes, &note);
}

static int add_link(struct tc_fd_links *links, pid_t tid, int fd, struct tc_error *err)
{
	struct tc_fd_link *link = TC_PUSH(links);

	if (!link)
		return tc_fail_memory(err);
	*link = (struct tc_fd_link){ tid, fd };
	return 0;
}

static int list_descriptors(pid_t tid, struct tc_fd_links *links, struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids fds = { 0 };

	if (tc_proc_list(&fds, err, "%d/fd", tid))
		return -1;
	for (size_t i = 0; i < TC_MIN(fds.count, MOST_DESCRIPTORS); i++)
		if (add_link(links, tid, fds.items[i], err))
			return -1;
	return 0;
}

int tc_proc_snapshot_list_links(pid_t tid, struct tc_fd_links *links, struct tc_error *err)
{
	return add_link(links, tid, AT_FDCWD, err) ? -1 : list_descriptors(tid, links, err);
}

int tc_proc_snapshot_threads(const struct tc_proc_snapshot *snapshot, pid_t pid,
			     struct tc_fd_links *links, struct tc_error *err)
{
	struct owners owners = { 0 };
	TC_AUTO_PIDS struct tc_pids threads = { 0 };
	int result = tc_proc_threads_of(pid, &threads, err);

	if (!result)
		result = add_threads(snapshot, pid, &threads, &owners, err);
	for (size_t i = 0; !result && snapshot->with_paths && i < owners.of_folders.count; i++)
		result = add_link(links, owners.of_folders.items[i], AT_FDCWD, err);
	for (size_t i = 0; !result && snapshot->with_paths && i < owners.of_files.count; i++)
		result = list_descriptors(owners.of_files.items[i], links, err);
	tc_pids_free(&owners.of_files);
	tc_pids_free(&owners.of_folders);
	return result;
}

int tc_proc_snapshot_process(const struct tc_proc_snapshot *snapshot, pid_t pid,
			     struct tc_error *err)
{
	struct tc_fd_links links = { 0 };
	const int result = tc_proc_snapshot_threads(snapshot, pid, &links, err);

	for (size_t i = 0; !result && i < links.count; i++)
		tc_proc_snapshot_note_link(snapshot, links.items[i]);
	free(links.items);
	return result;
}
