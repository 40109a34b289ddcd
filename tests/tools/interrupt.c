/*
 * Runs a command, and does something to it after a delay.
 *
 * usage: interrupt KIND MILLISECONDS COMMAND...
 *
 * KIND is INT, TERM, HUP or KILL, which is sent to the command alone; INT+KILL, where the second
 * comes up to 200 ms after the first; or "recorder", which kills its first child and, if the
 * command has not ended 5 s later, sends INT. It prints the exit status (128 and up for a signal;
 * "hung") and the number of descendants that were left, which it then kills. The command's stdout
 * is stderr.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_MS 10
#define HUNG_MS 60000
#define GRACE_MS 5000

static pid_t first_child(pid_t parent)
{
	char text[64];
	FILE *file;
	bool found;

	snprintf(text, sizeof(text), "/proc/%d/task/%d/children", parent, parent);
	file = fopen(text, "r");
	if (!file)
		return 0;
	found = fgets(text, sizeof(text), file);
	fclose(file);
	return found ? (pid_t)strtol(text, NULL, 10) : 0;
}

static bool ends_within(pid_t pid, int milliseconds, int *status)
{
	for (; milliseconds > 0; milliseconds -= TICK_MS) {
		if (waitpid(pid, status, WNOHANG))
			return true;
		usleep(TICK_MS * 1000);
	}
	return false;
}

/* True if the command has ended meanwhile. */
static bool strike(const char *kind, pid_t command, unsigned delay_ms, int *status)
{
	if (strcmp(kind, "recorder") == 0) {
		pid_t recorder;

		while (!(recorder = first_child(command)))
			if (ends_within(command, TICK_MS, status))
				return true;
		kill(recorder, SIGKILL);
		if (ends_within(command, GRACE_MS, status))
			return true;
		kind = "INT";
	}
	if (strstr(kind, "INT"))
		kill(command, SIGINT);
	if (strchr(kind, '+'))
		usleep(delay_ms % 200 * 1000);
	if (strstr(kind, "KILL"))
		kill(command, SIGKILL);
	if (strcmp(kind, "TERM") == 0 || strcmp(kind, "HUP") == 0)
		kill(command, *kind == 'T' ? SIGTERM : SIGHUP);
	return false;
}

/* Orphans have become our children. Those of a killed command get time to end by themselves. */
static int sweep(int grace_ms)
{
	int left = 0, status;
	pid_t pid;

	while ((pid = first_child(getpid()))) {
		if (ends_within(pid, left ? TICK_MS : grace_ms, &status))
			continue;
		kill(pid, SIGKILL);
		waitpid(pid, &status, 0);
		left++;
	}
	return left;
}

int main(int argc, char **argv)
{
	const unsigned delay_ms = argc > 3 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
	int status = 0;
	pid_t command;

	if (argc < 4 || prctl(PR_SET_CHILD_SUBREAPER, 1))
		return 2;
	signal(SIGINT, SIG_DFL);
	command = fork();
	if (command < 0)
		return 2;
	if (command == 0) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(argv[3], argv + 3);
		_exit(127);
	}
	usleep(delay_ms * 1000);
	if (strike(argv[1], command, delay_ms, &status) || ends_within(command, HUNG_MS, &status))
		printf("%d", WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
	else
		printf("hung");
	printf(" %d\n", sweep(WIFSIGNALED(status) ? GRACE_MS : TICK_MS));
	return 0;
}
