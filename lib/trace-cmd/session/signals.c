#include "session/signals.h"

sigset_t tc_stop_signals(void)
{
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGQUIT);
	/* A blocked signal is queued even when ignored, which would defeat nohup. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	return set;
}

static void mask(int how)
{
	static const int others[] = { SIGCHLD, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ };
	sigset_t set = tc_stop_signals();

	for (size_t i = 0; i < TC_COUNT(others); i++)
		sigaddset(&set, others[i]);
	sigprocmask(how, &set, NULL);
}

void tc_signals_block(void)
{
	mask(SIG_BLOCK);
	/* If it were ignored, children would vanish without a status. */
	signal(SIGCHLD, SIG_DFL);
}

void tc_signals_unblock(void)
{
	mask(SIG_UNBLOCK);
}

int tc_signals_open(struct tc_signals *signals, struct tc_error *err)
{
	const sigset_t stop = tc_stop_signals();
	sigset_t other;

	sigemptyset(&other);
	sigaddset(&other, SIGCHLD);
	sigaddset(&other, SIGUSR1);
	tc_signals_block();
	signals->stop_fd = signalfd(-1, &stop, SFD_NONBLOCK | SFD_CLOEXEC);
	signals->other_fd = signalfd(-1, &other, SFD_NONBLOCK | SFD_CLOEXEC);
	if (signals->stop_fd < 0 || signals->other_fd < 0)
		return tc_fail_errno(err, "cannot watch for signals");
	return 0;
}

void tc_signals_close(struct tc_signals *signals)
{
	tc_close(&signals->stop_fd);
	tc_close(&signals->other_fd);
}

bool tc_signals_next(int fd, struct signalfd_siginfo *info)
{
	return read(fd, info, sizeof(*info)) == sizeof(*info);
}
