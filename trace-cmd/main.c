/* Finds the subcommand and runs it. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/privilege.h"
#include "base/text.h"
#include "cli.h"

#define COMMAND(name) extern const struct cli_command name##_command;
#include "command-list.h"
#undef COMMAND

const struct cli_command *const cli_commands[] = {
#define COMMAND(name) &name##_command,
#include "command-list.h"
#undef COMMAND
	NULL,
};

static const struct cli_command *find_command(const char *name, struct tc_error *err)
{
	struct tc_suggestion suggestion = { .typed = name };

	for (const struct cli_command *const *command = cli_commands; *command; command++) {
		if (strcmp((*command)->name, name) == 0)
			return *command;
		tc_suggestion_offer(&suggestion, (*command)->name);
	}
	tc_error_set(err, 0, "there is no command '%s'", name);
	if (suggestion.best)
		tc_error_set_hint(err, "Did you mean '%s'?", suggestion.best);
	else
		tc_error_set_hint(err, "See 'trace-cmd --help'.");
	return NULL;
}

static bool drives_tracing(const struct cli_command *command)
{
	return command->group == CLI_GROUP_RECORD || command->group == CLI_GROUP_CONTROL;
}

static int dispatch(struct cli *cli, int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "help";
	const struct cli_command *command;

	if (strcmp(word, "--version") == 0) {
		printf("trace-cmd version %s (%s)\n", TC_UPSTREAM_VERSION, TC_BUILD_ID);
		return EXIT_SUCCESS;
	}
	if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
		cli_print_summary();
		/* Upstream's forms end with a failure. */
		return strcmp(word, "--help") == 0 ? EXIT_SUCCESS : CLI_FAILURE;
	}
	command = find_command(word, &cli->err);
	if (!command || tc_privilege_drop(drives_tracing(command), &cli->err))
		return -1;
	cli_init(cli, command, argc - 1, argv + 1);
	return command->run(cli);
}

/*
 * A closed standard stream would lend its number to a file or socket of ours, and messages would go
 * there. The stand-in is opened the wrong way round, so that using it still fails.
 */
static void fill_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv)
{
	struct cli cli = { 0 };
	int status;

	fill_standard_streams();
	status = dispatch(&cli, argc, argv);
	if ((fflush(stdout) || ferror(stdout)) && status == EXIT_SUCCESS && errno != EPIPE)
		status = tc_fail_errno(&cli.err, "cannot write the output");
	return status < 0 ? cli_report(&cli.err) : status;
}
