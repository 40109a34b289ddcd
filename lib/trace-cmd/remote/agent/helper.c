#include "remote/agent/helper.h"

#include <signal.h>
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
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return tc_fail_errno(err, "cannot make a socket pair");
	pid = fork();
	close(ends[pid != 0]);
	*helper = (struct tc_helper){ TC_MAX(pid, 0), ends[pid == 0] };
	if (pid >= 0)
		return pid == 0;
	tc_close(&helper->fd);
	return tc_fail_errno(err, "cannot start a process");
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

int tc_helper_hear(const struct tc_helper *helper, struct tc_buf *bytes, struct tc_error *err)
{
	struct report report;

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
	helper->pid = 0;
}
