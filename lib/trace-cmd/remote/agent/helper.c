#include "remote/agent/helper.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/io.h"

struct report {
	bool failed;
	struct tc_error failure;
	size_t size;
};

int tc_helper_fork(struct tc_helper *helper, struct tc_error *err)
{
	TC_AUTO_CLOSE int hurry = eventfd(0, EFD_CLOEXEC);
	int ends[2];
	pid_t pid;

	if (hurry < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return tc_fail_errno(err, "cannot make the descriptors of a process");
	pid = fork();
	close(ends[pid != 0]);
	if (pid < 0) {
		close(ends[0]);
		return tc_fail_errno(err, "cannot start a process");
	}
	*helper = (struct tc_helper){ pid, ends[pid == 0], tc_take_fd(&hurry) };
	return pid == 0;
}

void tc_helper_report(const struct tc_helper *helper, const struct tc_error *failure,
		      const struct tc_buf *bytes)
{
	struct report report = { .failed = failure, .size = bytes ? bytes->size : 0 };

	if (failure)
		report.failure = *failure;
	if (tc_write_all(helper->fd, &report, sizeof(report)) == 0 && report.size)
		tc_write_all(helper->fd, bytes->data, report.size);
}

bool tc_helper_is_cancelled(const struct tc_helper *helper)
{
	return recv(helper->fd, &(char){ 0 }, 1, MSG_DONTWAIT | MSG_PEEK) == 1;
}

int tc_helper_hear(const struct tc_helper *helper, const struct tc_timeouts *timeouts,
		   struct tc_buf *bytes, struct tc_error *err)
{
	struct tc_error ignored;
	struct report report;

	if (tc_wait_for(helper->fd, POLLIN, timeouts, &ignored) < 0)
		eventfd_write(helper->hurry_fd, 1);
	if (tc_read_all(helper->fd, &report, sizeof(report)) != (ssize_t)sizeof(report))
		return tc_fail(err, ECHILD, "process %d died", helper->pid);
	if (report.size) {
		char *end = tc_buf_reserve(bytes, report.size);

		if (!end || tc_read_all(helper->fd, end, report.size) != (ssize_t)report.size)
			return tc_fail(err, ECHILD, "the report of process %d is lost",
				       helper->pid);
		bytes->size += report.size;
	}
	if (report.failed)
		*err = report.failure;
	return report.failed ? -1 : 0;
}

void tc_helper_ask_to_end(const struct tc_helper *helper)
{
	if (helper->pid)
		shutdown(helper->fd, SHUT_WR);
}

void tc_helper_cancel(const struct tc_helper *helper)
{
	if (helper->pid)
		send(helper->fd, "", 1, MSG_NOSIGNAL);
}

void tc_helper_reap(struct tc_helper *helper, bool kill_it)
{
	if (!helper->pid)
		return;
	/* Unlike closing, this gets through although later forks hold the descriptor too. */
	shutdown(helper->fd, SHUT_RDWR);
	if (kill_it)
		kill(helper->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(helper->pid, NULL, 0));
	tc_close(&helper->fd);
	tc_close(&helper->hurry_fd);
	helper->pid = 0;
}
