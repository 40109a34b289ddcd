/* Follows our output from process to process, through pipes and pseudo-terminals. */
#include <fcntl.h>

#include "base/text.h"
#include "trace/targets.h"

#define TERMINALS "/dev/pts/"

/* A descriptor through which a process takes in what others write to a channel. */
struct outlet {
	pid_t pid;
	size_t channel;
};

struct search {
	struct tc_strings channels; /* as /proc names them at the writing end */
	TC_ARRAY(struct outlet) outlets;
	struct pids relays;
	struct tc_buf link, info;
};

/* Leaves the channel's name in `link`, and is true, if this descriptor reads from one. */
static bool is_outlet(struct search *search, pid_t pid, int fd)
{
	const char *link = proc_link(&search->link, "%d/fd/%d", pid, fd), *info;
	const bool is_pipe = tc_starts_with(link, "pipe:");

	if (!is_pipe && strcmp(link, "/dev/ptmx") != 0 && strcmp(link, TERMINALS "ptmx") != 0)
		return false;
	info = proc_text(&search->info, "%d/fdinfo/%d", pid, fd);
	if (is_pipe)
		return (proc_value(info, "flags", 8) & O_ACCMODE) == O_RDONLY;
	search->link.size = 0;
	tc_buf_printf(&search->link, TERMINALS "%ld", proc_value(info, "tty-index", 10));
	return true;
}

static int find_outlets(struct search *search, pid_t pid, struct tc_error *err)
{
	AUTO_PIDS struct pids fds = { 0 };

	if (proc_list(&fds, err, "%d/fd", pid))
		return -1;
	for (size_t i = 0; i < fds.count; i++) {
		struct outlet *outlet;

		if (!is_outlet(search, pid, fds.items[i]))
			continue;
		outlet = TC_PUSH(&search->outlets);
		if (!outlet)
			return tc_fail_memory(err);
		*outlet = (struct outlet){ pid, search->channels.count };
		if (tc_strings_add(&search->channels, tc_buf_text(&search->link), err))
			return -1;
	}
	return 0;
}

static int add_relay(struct search *search, pid_t pid, struct tc_error *err)
{
	return pid == getpid() || pids_contain(&search->relays, pid)
		       ? 0
		       : pids_add(&search->relays, pid, err);
}

/* /proc does not name a socket's other end. As a rule the program that started us holds it. */
static int add_ancestors(struct search *search, pid_t pid, struct tc_error *err)
{
	while ((pid = (pid_t)proc_value(proc_text(&search->info, "%d/status", pid), "PPid", 10)) >
	       1)
		if (add_relay(search, pid, err))
			return -1;
	return 0;
}

static int add_readers(struct search *search, pid_t writer, int fd, struct tc_error *err)
{
	const char *channel = proc_link(&search->link, "%d/fd/%d", writer, fd);

	if (tc_starts_with(channel, "socket:"))
		return add_ancestors(search, writer, err);
	for (size_t i = 0; i < search->outlets.count; i++) {
		const struct outlet *outlet = &search->outlets.items[i];

		if (strcmp(search->channels.items[outlet->channel], channel) == 0 &&
		    add_relay(search, outlet->pid, err))
			return -1;
	}
	return 0;
}

/* A relay passes the text on to its standard output or, as tmux does, to a terminal. */
static int follow_relay(struct search *search, pid_t pid, struct tc_error *err)
{
	AUTO_PIDS struct pids fds = { 0 };

	if (proc_list(&fds, err, "%d/fd", pid))
		return -1;
	for (size_t i = 0; i < fds.count; i++)
		if ((fds.items[i] == STDOUT_FILENO ||
		     tc_starts_with(proc_link(&search->link, "%d/fd/%d", pid, fds.items[i]),
				    TERMINALS)) &&
		    add_readers(search, pid, fds.items[i], err))
			return -1;
	return 0;
}

static int find_relays(struct search *search, int fd, struct tc_error *err)
{
	const char *channel = proc_link(&search->link, "self/fd/%d", fd);
	AUTO_PIDS struct pids all = { 0 };

	if (*channel == '/' && !tc_starts_with(channel, TERMINALS))
		return 0;
	if (proc_list(&all, err, "."))
		return -1;
	for (size_t i = 0; i < all.count; i++)
		if (find_outlets(search, all.items[i], err))
			return -1;
	if (add_readers(search, getpid(), fd, err))
		return -1;
	for (size_t i = 0; i < search->relays.count; i++)
		if (follow_relay(search, search->relays.items[i], err))
			return -1;
	return 0;
}

int targets_leave_out_relays(struct targets *targets, int fd, const struct tc_log *log,
			     struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf names = { 0 };
	struct search search = { 0 };
	int result = find_relays(&search, fd, err);

	for (size_t i = 0; i < search.relays.count && !result; i++) {
		const pid_t pid = search.relays.items[i];
		const char *name = proc_text(&search.info, "%d/comm", pid);

		tc_buf_printf(&names, "%s%.*s/%d", i ? ", " : "", (int)strcspn(name, "\n"), name,
			      pid);
		result = pids_add(&targets->left_out, pid, err);
	}
	if (names.size)
		tc_warn(log, "leaving out the processes that carry this output: %s",
			tc_buf_text(&names));
	tc_strings_free(&search.channels);
	free(search.outlets.items);
	pids_free(&search.relays);
	tc_buf_free(&search.link);
	tc_buf_free(&search.info);
	return result;
}
