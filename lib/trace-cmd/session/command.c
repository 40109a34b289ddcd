#include "session/command.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/text.h"
#include "session/signals.h"

#define NOT_STARTED 127

static const struct passwd *find_user(const char *user, struct tc_error *err)
{
	const struct passwd *account = getpwnam(user);
	uint64_t number;

	if (!account && tc_parse_unsigned(user, 10, &number) && number < UINT32_MAX)
		account = getpwuid((uid_t)number);
	if (!account) {
		tc_error_set(err, ENOENT, "there is no user '%s'", user);
		tc_error_set_hint(err, "--user takes a name or number from 'getent passwd'.");
	}
	return account;
}

static int become(const char *user, struct tc_error *err)
{
	const struct passwd *account = find_user(user, err);

	if (!account)
		return -1;
	if (setenv("HOME", account->pw_dir, 1) || setenv("USER", account->pw_name, 1) ||
	    setenv("LOGNAME", account->pw_name, 1) ||
	    initgroups(account->pw_name, account->pw_gid) || setgid(account->pw_gid) ||
	    setuid(account->pw_uid))
		return tc_fail_errno(err, "cannot become user %s", user);
	return 0;
}

/*
 * The channel carries a verdict on the set-up, the release, and then an error or, by exec, its end.
 */
static void run_child(int channel, char *const *arguments, const char *user)
{
	struct tc_error err = { 0 };
	const int failed = user && become(user, &err);
	char release;

	if (tc_write_all(channel, &err, sizeof(err)) || failed ||
	    tc_read_all(channel, &release, 1) != 1)
		return;
	tc_signals_unblock();
	execvp(arguments[0], arguments);
	tc_error_set_errno(&err, "cannot run %s", arguments[0]);
	tc_write_all(channel, &err, sizeof(err));
}

static int hear_verdict(struct tc_command *command, struct tc_error *err)
{
	struct tc_error said;

	if (tc_read_all(command->channel, &said, sizeof(said)) != sizeof(said) || !said.message[0])
		return 0;
	*err = said;
	tc_command_cancel(command);
	return -1;
}

int tc_command_fork(struct tc_command *command, char *const *arguments, const char *user,
		    struct tc_error *err)
{
	TC_AUTO_CLOSE int ours = -1, theirs = -1;
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return tc_fail_errno(err, "cannot start %s", arguments[0]);
	ours = ends[0];
	theirs = ends[1];
	pid = fork();
	if (pid < 0)
		return tc_fail_errno(err, "cannot start %s", arguments[0]);
	if (pid == 0) {
		tc_close(&ours);
		run_child(theirs, arguments, user);
		_exit(NOT_STARTED);
	}
	tc_close(&theirs);
	*command = (struct tc_command){
		.pid = pid,
		.name = arguments[0],
		.channel = tc_take_fd(&ours),
		.held = true,
	};
	return hear_verdict(command, err);
}

int tc_command_release(struct tc_command *command, struct tc_error *err)
{
	/* If it has been killed meanwhile, reaping tells. */
	send(command->channel, "", 1, MSG_NOSIGNAL);
	if (hear_verdict(command, err))
		return -1;
	tc_close(&command->channel);
	command->held = false;
	return 0;
}

void tc_command_cancel(struct tc_command *command)
{
	if (!command->held)
		return;
	tc_close(&command->channel);
	command->held = false;
	if (command->pid)
		kill(command->pid, SIGKILL);
	tc_command_reap(command, true);
	command->ended = false;
}

static void set_ended(struct tc_command *command, int status)
{
	command->pid = 0;
	command->ended = true;
	command->status = status;
}

bool tc_command_reap(struct tc_command *command, bool wait)
{
	int status = 0;

	if (command->pid && TEMP_FAILURE_RETRY(waitpid(command->pid, &status, wait ? 0 : WNOHANG)))
		set_ended(command, status);
	return command->ended;
}

static bool is_program(const char *path)
{
	struct stat status;

	if (access(path, X_OK) || stat(path, &status))
		return false;
	errno = EACCES;
	return S_ISREG(status.st_mode);
}

static bool is_in_path(const char *name)
{
	const char *folders = getenv("PATH");
	char path[PATH_MAX];

	if (!folders)
		return true; /* execvp has a default of its own */
	for (;; folders++) {
		const int length = (int)strcspn(folders, ":");

		snprintf(path, sizeof(path), "%.*s%s%s", length, folders, length ? "/" : "", name);
		if (is_program(path))
			return true;
		folders += length;
		if (!*folders)
			return false;
	}
}

int tc_command_check(char *const *arguments, const char *user, struct tc_error *err)
{
	const char *name = arguments[0];

	if (user && !find_user(user, err))
		return -1;
	if (strchr(name, '/'))
		return is_program(name) ? 0 : tc_fail_errno(err, "cannot run %s", name);
	if (is_in_path(name))
		return 0;
	tc_error_set(err, ENOENT, "cannot run %s: there is no such program in PATH", name);
	return tc_hint(err, "The first word that is not an option is the command to trace.");
}
