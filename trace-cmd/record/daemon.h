/* --daemonize: the recording runs in a child, and the program returns once tracing is on. */
#pragma once

#include "cli.h"
#include "files/pid_file.h"

struct daemon {
	int channel; /* to the waiting parent; -1 once it has left */
	struct pid_file pid_file;
};

/*
 * Returns 1 in the child, whose log then goes to the parent and later to syslog. In the parent it
 * returns 0 once the child has started, or -1 with the child's error.
 */
int daemon_fork(struct daemon *daemon, struct cli *cli);
/* In the child: tracing is on. */
void daemon_started(struct daemon *daemon, struct cli *cli);
/* In the child: the recording is over, with this status from the command's `run`. */
void daemon_ended(struct daemon *daemon, struct cli *cli, int status);
