#include "trace/survey.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>

#include "base/io.h"

/* Of the threads that share descriptors, or a working folder, the first stands for all. */
struct owners {
	struct pids of_files, of_folders;
};

/* Threads are compared with so many owners at most, or the work would grow by the square. */
#define MOST_COMPARED 16

/* 32 or 64; 0 for a kernel thread, or one that has ended. */
static unsigned bits_of(pid_t tid)
{
	TC_AUTO_BUF struct tc_buf head = { 0 };

	proc_text(&head, "%d/exe", tid);
	if (head.size <= EI_CLASS || memcmp(head.data, ELFMAG, SELFMAG) != 0)
		return 0;
	return head.data[EI_CLASS] == ELFCLASS32 ? 32 : 64;
}

/* Where the kernel cannot compare them, threads are taken to share, as nearly all do. */
static int find_owner(struct pids *owners, pid_t tid, enum kcmp_type type, uint64_t *owner,
		      struct tc_error *err)
{
	for (size_t i = 0; i < TC_MIN(owners->count, MOST_COMPARED); i++) {
		*owner = (uint32_t)owners->items[i];
		if (syscall(SYS_kcmp, owners->items[i], tid, type, 0UL, 0UL) <= 0)
			return 0;
	}
	*owner = (uint32_t)tid;
	return pids_add(owners, tid, err);
}

/* The time is from before /proc is read, so that whatever changes it comes later in the trace. */
static int add_threads(const struct survey *survey, pid_t pid, const struct pids *threads,
		       struct owners *owners, struct tc_error *err)
{
	const uint64_t time = tc_monotonic_ns();
	TC_AUTO_BUF struct tc_buf name = { 0 };
	unsigned bits = 0;

	for (size_t i = 0; i < threads->count; i++) {
		const pid_t tid = threads->items[i];
		const bool hidden =
			survey->role == TC_ROLE_SHOWN && !targets_show(survey->targets, pid, tid);
		struct tc_note note = { TC_NOTE_TASK, 0, time, tid };

		if (!*proc_text(&name, "%d/task/%d/comm", pid, tid))
			continue;
		name.size--; /* its newline */
		if (!bits)
			bits = bits_of(tid);
		note.values[0].number = (uint32_t)pid;
		note.values[1].text = tc_buf_text(&name);
		note.values[2].number = bits;
		note.values[3].number = hidden ? TC_ROLE_WATCHED : survey->role;
		if (find_owner(&owners->of_files, tid, KCMP_FILES, &note.values[4].number, err) ||
		    find_owner(&owners->of_folders, tid, KCMP_FS, &note.values[5].number, err))
			return -1;
		tc_notes_add(survey->notes, &note);
	}
	return 0;
}

const char *survey_read_link(struct tc_buf *out, struct survey_link link)
{
	return link.fd == AT_FDCWD ? proc_link(out, "%d/cwd", link.tid)
				   : proc_link(out, "%d/fd/%d", link.tid, link.fd);
}

/* The path is read before and after the note's time, so it is known to have held at that time. */
void survey_note_link(const struct survey *survey, struct survey_link link)
{
	const pid_t tid = link.tid;
	const int fd = link.fd;
	TC_AUTO_BUF struct tc_buf before = { 0 }, after = { 0 }, info = { 0 };
	const char *const path = survey_read_link(&before, link);
	struct tc_note note = { TC_NOTE_DESCRIPTOR, 0, tc_monotonic_ns(), tid };

	note.values[0].number = (uint32_t)fd;
	note.values[1].text = path;
	if (fd != AT_FDCWD)
		note.values[2].number =
			!!(proc_value(proc_text(&info, "%d/fdinfo/%d", tid, fd), "flags", 8) &
			   O_CLOEXEC);
	/* Until its exec, our child has our own descriptors too. */
	if (survey->role == TC_ROLE_LAUNCHING && note.values[2].number)
		return;
	if (*path && strcmp(path, survey_read_link(&after, link)) == 0)
		tc_notes_add(survey->notes, &note);
}

static int add_link(struct survey_links *links, pid_t tid, int fd, struct tc_error *err)
{
	struct survey_link *link = TC_PUSH(links);

	if (!link)
		return tc_fail_memory(err);
	*link = (struct survey_link){ tid, fd };
	return 0;
}

static int list_descriptors(pid_t tid, struct survey_links *links, struct tc_error *err)
{
	AUTO_PIDS struct pids fds = { 0 };

	if (proc_list(&fds, err, "%d/fd", tid))
		return -1;
	for (size_t i = 0; i < TC_MIN(fds.count, MOST_SURVEYED_DESCRIPTORS); i++)
		if (add_link(links, tid, fds.items[i], err))
			return -1;
	return 0;
}

int survey_list_links(pid_t tid, struct survey_links *links, struct tc_error *err)
{
	return add_link(links, tid, AT_FDCWD, err) ? -1 : list_descriptors(tid, links, err);
}

int survey_threads(const struct survey *survey, pid_t pid, const struct pids *threads,
		   struct survey_links *links, struct tc_error *err)
{
	struct owners owners = { 0 };
	int result = add_threads(survey, pid, threads, &owners, err);

	for (size_t i = 0; !result && survey->with_paths && i < owners.of_folders.count; i++)
		result = add_link(links, owners.of_folders.items[i], AT_FDCWD, err);
	for (size_t i = 0; !result && survey->with_paths && i < owners.of_files.count; i++)
		result = list_descriptors(owners.of_files.items[i], links, err);
	pids_free(&owners.of_files);
	pids_free(&owners.of_folders);
	return result;
}

int survey_process(const struct survey *survey, pid_t pid, const struct pids *threads,
		   struct tc_error *err)
{
	struct survey_links links = { 0 };
	const int result = survey_threads(survey, pid, threads, &links, err);

	for (size_t i = 0; !result && i < links.count; i++)
		survey_note_link(survey, links.items[i]);
	free(links.items);
	return result;
}
