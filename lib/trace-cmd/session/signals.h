/* Signals as descriptors, so that none can slip between a check and a wait. */
#pragma once

#include <signal.h>
#include <sys/signalfd.h>

#include "base/error.h"

struct tc_signals {
	int stop_fd;  /* SIGINT, SIGTERM, SIGQUIT, and SIGHUP unless it is ignored */
	int other_fd; /* SIGCHLD and SIGUSR1 */
};

/* Those of `stop_fd`. They end a server too. */
sigset_t tc_stop_signals(void);

/* Blocks both sets, and SIGPIPE, SIGXFSZ and SIGUSR2. Call it before any thread is made. */
void tc_signals_block(void);
/* For a child that is about to run another program. */
void tc_signals_unblock(void);

/* Blocks them too. Closing, which is due after a failure as well, leaves them blocked. */
int tc_signals_open(struct tc_signals *signals, struct tc_error *err);
void tc_signals_close(struct tc_signals *signals);

/* Takes the next signal from one of the two descriptors; false if none waits. */
bool tc_signals_next(int fd, struct signalfd_siginfo *info);
