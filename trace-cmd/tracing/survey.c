#include "tracing/survey.h"

#include <elf.h>
#include <fcntl.h>

#include "base/io.h"

/* 32 or 64; 0 for a kernel thread. */
static unsigned bits_of(pid_t pid)
{
	TC_AUTO_BUF struct tc_buf head = { 0 };

	proc_text(&head, "%d/exe", pid);
	if (head.size <= EI_CLASS || memcmp(head.data, ELFMAG, SELFMAG) != 0)
		return 0;
	return head.data[EI_CLASS] == ELFCLASS32 ? 32 : 64;
}

void survey_threads(struct tc_notes *notes, const struct targets *targets, pid_t pid,
		    const struct pids *threads, enum tc_task_role role)
{
	TC_AUTO_BUF struct tc_buf name = { 0 };
	const unsigned bits = bits_of(pid);

	for (size_t i = 0; i < threads->count; i++) {
		const pid_t tid = threads->items[i];
		struct tc_note note = { TC_NOTE_TASK, 0, tc_monotonic_ns(), tid };

		if (!*proc_text(&name, "%d/task/%d/comm", pid, tid))
			continue;
		name.size--; /* its newline */
		note.values[0].number = (uint32_t)pid;
		note.values[1].text = tc_buf_text(&name);
		note.values[2].number = bits;
		note.values[3].number = role == TC_ROLE_SHOWN && !targets_show(targets, pid, tid)
						? TC_ROLE_WATCHED
						: role;
		tc_notes_add(notes, &note);
	}
}

/* TIME is from before PATH was read, so that whatever changes it comes later in the trace. */
static void add_descriptor(struct tc_notes *notes, uint64_t time, pid_t pid, int fd,
			   const char *path, bool close_on_exec)
{
	const struct tc_note note = {
		TC_NOTE_DESCRIPTOR,
		0,
		time,
		pid,
		{ { (uint32_t)fd }, { .text = path }, { close_on_exec } },
	};

	if (*path)
		tc_notes_add(notes, &note);
}

int survey_descriptors(struct tc_notes *notes, pid_t pid, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf path = { 0 }, info = { 0 };
	AUTO_PIDS struct pids fds = { 0 };
	uint64_t time = tc_monotonic_ns();

	add_descriptor(notes, time, pid, AT_FDCWD, proc_link(&path, "%d/cwd", pid), false);
	if (proc_list(&fds, err, "%d/fd", pid))
		return -1;
	for (size_t i = 0; i < TC_MIN(fds.count, MOST_SURVEYED_DESCRIPTORS); i++) {
		const int fd = fds.items[i];

		time = tc_monotonic_ns();
		proc_text(&info, "%d/fdinfo/%d", pid, fd);
		add_descriptor(notes, time, pid, fd, proc_link(&path, "%d/fd/%d", pid, fd),
			       proc_value(tc_buf_text(&info), "flags", 8) & O_CLOEXEC);
	}
	return 0;
}
