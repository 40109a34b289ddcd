#include "record/daemon.h"

#include <fcntl.h>
#include <poll.h>
#include <syslog.h>

#include "base/io.h"
#include "session/signals.h"

#define PID_FILE "/var/run/trace-cmd-record.pid"

enum message_kind {
	MESSAGE_LOG,
	MESSAGE_STARTED,
	MESSAGE_FAILED
};

struct message {
	enum message_kind kind;
	enum tc_log_level level;
	struct tc_error content;
};

static void write_log(void *context, enum tc_log_level level, const char *text)
{
	const struct daemon *daemon = context;
	struct message message = { .kind = MESSAGE_LOG, .level = level };

	tc_error_set(&message.content, 0, "%s", text);
	if (daemon->channel < 0)
		syslog(level <= TC_LOG_WARNING ? LOG_WARNING : LOG_INFO, "%s", text);
	else
		tc_write_all(daemon->channel, &message, sizeof(message));
}

/* A signal that comes before the child has started is meant for it. */
static bool next_message(int channel, int stop_fd, pid_t child, struct message *message)
{
	struct pollfd watch[] = { { channel, POLLIN }, { stop_fd, POLLIN } };
	struct signalfd_siginfo info;

	while (!watch[0].revents) {
		poll(watch, TC_COUNT(watch), -1);
		if (tc_signals_next(stop_fd, &info))
			kill(child, (int)info.ssi_signo);
	}
	return tc_read_all(channel, message, sizeof(*message)) == sizeof(*message);
}

static int await_start(struct cli *cli, int channel, pid_t child)
{
	TC_AUTO(tc_signals_close) struct tc_signals signals;
	struct message message;

	if (tc_signals_open(&signals, &cli->err))
		return -1;
	while (next_message(channel, signals.stop_fd, child, &message)) {
		if (message.kind == MESSAGE_STARTED)
			return 0;
		if (message.kind == MESSAGE_FAILED) {
			cli->err = message.content;
			return -1;
		}
		tc_log(&cli->log, message.level, "%s", message.content.message);
	}
	return tc_fail(&cli->err, ECHILD, "the recording ended before tracing was switched on");
}

static void leave_terminal(void)
{
	const int null = open("/dev/null", O_RDWR);

	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (null > STDERR_FILENO)
		close(null);
}

int daemon_fork(struct daemon *daemon, struct cli *cli)
{
	TC_AUTO_CLOSE int reading = -1, writing = -1;
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return tc_fail_errno(&cli->err, "cannot go into the background");
	reading = ends[0];
	writing = ends[1];
	child = fork();
	if (child < 0)
		return tc_fail_errno(&cli->err, "cannot go into the background");
	if (child) {
		tc_close(&writing);
		return await_start(cli, reading, child);
	}
	leave_terminal();
	*daemon = (struct daemon){ .channel = tc_take_fd(&writing) };
	cli->log.write = write_log;
	cli->log.context = daemon;
	return 1;
}

static void tell_parent(struct daemon *daemon, const struct message *message)
{
	tc_write_all(daemon->channel, message, sizeof(*message));
	tc_close(&daemon->channel);
}

void daemon_started(struct daemon *daemon, struct cli *cli)
{
	pid_file_claim(&daemon->pid_file, PID_FILE, &cli->log);
	pid_file_write(&daemon->pid_file);
	if (!daemon->pid_file.path)
		tc_warn(&cli->log, "this recording has pid %d", getpid());
	tell_parent(daemon, &(struct message){ .kind = MESSAGE_STARTED });
}

void daemon_ended(struct daemon *daemon, struct cli *cli, int status)
{
	if (status < 0 && daemon->channel >= 0)
		tell_parent(daemon,
			    &(struct message){ .kind = MESSAGE_FAILED, .content = cli->err });
	else if (status < 0)
		syslog(LOG_ERR, "%s. %s", cli->err.message, cli->err.hint);
	pid_file_release(&daemon->pid_file);
}
