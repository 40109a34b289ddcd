#include "report/output.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/io.h"

#define PROGRESS_FIRST (1000 * TC_NS_PER_MS)
#define PROGRESS_EVERY (200 * TC_NS_PER_MS)

enum {
	OPTION_NO_PAGER = CLI_IDS_OUTPUT,
	OPTION_COLOR,
};

const struct cli_option output_options[] = {
	{ OPTION_NO_PAGER, "no-pager", NULL, "write straight to the terminal" },
	{ OPTION_COLOR, "color", "WHEN", "use colour: auto (on a terminal), always or never" },
	{ 0 },
};

int output_option(struct output *output, struct cli *cli, int id)
{
	static const char *const names[] = { "auto", "always", "never" };
	int choice;

	output->no_pager |= id == OPTION_NO_PAGER;
	if (id != OPTION_COLOR)
		return 0;
	if ((choice = cli_choice(cli, names, TC_COUNT(names))) < 0)
		return -1;
	output->when = (enum output_color)choice;
	return 0;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

static bool is_capable_terminal(void)
{
	const char *name = getenv("TERM");

	return isatty(STDOUT_FILENO) && name && *name && strcmp(name, "dumb") != 0;
}

/* A shell command, or NULL for no pager. */
static const char *pager_command(void)
{
	const char *command = getenv("TRACE_CMD_PAGER");

	if (!command)
		command = getenv("PAGER");
	if (!command)
		return "less";
	return *command && strcmp(command, "cat") != 0 ? command : NULL;
}

static void run_pager(const char *command, int input)
{
	/* Where the pager is not installed, the text must still arrive. */
	static const char script[] =
		"command -v \"${1%% *}\" >/dev/null || case $1 in *=*) ;; *) exec cat ;; esac\n"
		"eval \"$1\"";

	/* Leave at once if the text fits, pass colour, and keep the text on the screen. */
	setenv("LESS", "FRX", 0);
	if (dup2(input, STDIN_FILENO) >= 0)
		execl("/bin/sh", "sh", "-c", script, "sh", command, NULL);
	_exit(CLI_FAILURE);
}

static int start_pager(struct output *output, const char *command, struct tc_error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return tc_fail_errno(err, "cannot start the pager");
	fflush(stdout);
	output->pager = fork();
	if (output->pager == 0)
		run_pager(command, ends[0]);
	if (output->pager < 0)
		tc_error_set_errno(err, "cannot start the pager");
	else
		dup2(ends[1], STDOUT_FILENO);
	close(ends[0]);
	close(ends[1]);
	if (output->pager < 0)
		return tc_hint(err, "Use --no-pager.");
	/* Ctrl-C is now the pager's: leaving before it would hand the shell a raw terminal. */
	signal(SIGINT, SIG_IGN);
	return 0;
}

void output_decide(struct output *output, const struct cli *cli)
{
	const bool capable = is_capable_terminal();
	struct stat status;

	output->color = output->when == OUTPUT_COLOR_AUTO ? capable && !is_set("NO_COLOR")
							  : output->when == OUTPUT_COLOR_ALWAYS;
	output->for_terminal = output->color || isatty(STDOUT_FILENO);
	output->wants_progress = cli->log.level >= TC_LOG_WARNING && isatty(STDERR_FILENO) &&
				 fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

int output_open(struct output *output, struct cli *cli)
{
	const char *command = pager_command();

	output->progress_due = tc_monotonic_ns() + PROGRESS_FIRST;
	if (is_capable_terminal() && command && !output->no_pager &&
	    start_pager(output, command, &cli->err))
		return -1;
	signal(SIGPIPE, SIG_IGN);
	return 0;
}

void output_close(struct output *output)
{
	if (output->progress_shown)
		fputs("\r\033[K", stderr);
	output->progress_shown = false;
	if (output->pager <= 0)
		return;
	fflush(stdout);
	close(STDOUT_FILENO);
	while (waitpid(output->pager, NULL, 0) < 0 && errno == EINTR)
		;
	output->pager = 0;
	clearerr(stdout);
}

void output_progress(void *context, double fraction)
{
	struct output *output = context;

	if (!output->wants_progress || tc_monotonic_ns() < output->progress_due)
		return;
	fprintf(stderr, "\rtrace-cmd: %3.0f%% written", 100 * fraction);
	output->progress_shown = true;
	output->progress_due = tc_monotonic_ns() + PROGRESS_EVERY;
}
