/* Follows our output from process to process, through pipes and pseudo-terminals. */
#include <fcntl.h>

#include "base/text.h"
#include "targets/targets.h"

#define TERMINALS "/dev/pts/"

/* A descriptor through which a process takes in what others write to a channel. */
struct read_end {
	pid_t pid;
	size_t channel;
};

struct search {
	struct tc_strings channels; /* as /proc names them at the writing end */
	TC_ARRAY(struct read_end) read_ends;
	struct tc_pids readers;
	struct tc_buf link, info;
};

/* Leaves the channel's name in `link`, and is true, if this descriptor reads from one. */
static bool is_read_end(struct search *search, pid_t pid, int fd)
{
	const char *link = tc_proc_link(&search->link, "%d/fd/%d", pid, fd), *info;
	const bool is_pipe = tc_starts_with(link, "pipe:");

	if (!is_pipe && strcmp(link, "/dev/ptmx") != 0 && strcmp(link, TERMINALS "ptmx") != 0)
		return false;
	info = tc_proc_text(&search->info, "%d/fdinfo/%d", pid, fd);
	if (is_pipe)
		return (tc_proc_value(info, "flags", 8) & O_ACCMODE) == O_RDONLY;
	search->link.size = 0;
	tc_buf_printf(&search->link, TERMINALS "%ld", tc_proc_value(info, "tty-index", 10));
	return true;
}

static int find_read_ends(struct search *search, pid_t pid, struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids fds = { 0 };

	if (tc_proc_list(&fds, err, "%d/fd", pid))
		return -1;
	for (size_t i = 0; i < fds.count; i++) {
		struct read_end *read_end;

		if (!is_read_end(search, pid, fds.items[i]))
			continue;
		read_end = TC_PUSH(&search->read_ends);
		if (!read_end)
			return tc_fail_memory(err);
		*read_end = (struct read_end){ pid, search->channels.count };
		if (tc_strings_add(&search->channels, tc_buf_text(&search->link), err))
			return -1;
	}
	return 0;
}

static int add_reader(struct search *search, pid_t pid, struct tc_error *err)
{
	return pid == getpid() || tc_pids_contain(&search->readers, pid)
		       ? 0
		       : tc_pids_add(&search->readers, pid, err);
}

/* /proc does not name a socket's other end. As a rule the program that started us holds it. */
static int add_ancestors(struct search *search, pid_t pid, struct tc_error *err)
{
	while ((pid = (pid_t)tc_proc_value(tc_proc_text(&search->info, "%d/status", pid), "PPid",
					   10)) > 1)
		if (add_reader(search, pid, err))
			return -1;
	return 0;
}

static int add_readers_of(struct search *search, pid_t writer, int fd, struct tc_error *err)
{
	const char *channel = tc_proc_link(&search->link, "%d/fd/%d", writer, fd);

	if (tc_starts_with(channel, "socket:"))
		return add_ancestors(search, writer, err);
	for (size_t i = 0; i < search->read_ends.count; i++) {
		const struct read_end *read_end = &search->read_ends.items[i];

		if (strcmp(search->channels.items[read_end->channel], channel) == 0 &&
		    add_reader(search, read_end->pid, err))
			return -1;
	}
	return 0;
}

/* A reader passes the text on to its standard output or, as tmux does, to a terminal. */
static int follow_reader(struct search *search, pid_t pid, struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids fds = { 0 };

	if (tc_proc_list(&fds, err, "%d/fd", pid))
		return -1;
	for (size_t i = 0; i < fds.count; i++)
		if ((fds.items[i] == STDOUT_FILENO ||
		     tc_starts_with(tc_proc_link(&search->link, "%d/fd/%d", pid, fds.items[i]),
				    TERMINALS)) &&
		    add_readers_of(search, pid, fds.items[i], err))
			return -1;
	return 0;
}

static int find_readers(struct search *search, int fd, struct tc_error *err)
{
	const char *channel = tc_proc_link(&search->link, "self/fd/%d", fd);
	TC_AUTO_PIDS struct tc_pids all = { 0 };

	if (*channel == '/' && !tc_starts_with(channel, TERMINALS))
		return 0;
	if (tc_proc_list(&all, err, "."))
		return -1;
	for (size_t i = 0; i < all.count; i++)
		if (find_read_ends(search, all.items[i], err))
			return -1;
	if (add_readers_of(search, getpid(), fd, err))
		return -1;
	for (size_t i = 0; i < search->readers.count; i++)
		if (follow_reader(search, search->readers.items[i], err))
			return -1;
	return 0;
}

int tc_targets_leave_out_readers(struct tc_targets *targets, int fd, const struct tc_log *log,
				 struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf names = { 0 };
	struct search search = { 0 };
	int result = find_readers(&search, fd, err);

	for (size_t i = 0; i < search.readers.count && !result; i++) {
		const pid_t pid = search.readers.items[i];
		const char *name = tc_proc_text(&search.info, "%d/comm", pid);

		tc_buf_printf(&names, "%s%.*s/%d", i ? ", " : "", (int)strcspn(name, "\n"), name,
			      pid);
		result = tc_pids_add(&targets->left_out, pid, err);
	}
	if (names.size)
		tc_warn(log, "leaving out the processes that carry this output: %s",
			tc_buf_text(&names));
	tc_strings_free(&search.channels);
	free(search.read_ends.items);
	tc_pids_free(&search.readers);
	tc_buf_free(&search.link);
	tc_buf_free(&search.info);
	return result;
}
