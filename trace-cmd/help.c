/* The overview and each command's --help, from the command and option tables. */
#include <string.h>

#include "cli.h"

#define HELP_COLUMN 28
#define LINE_WIDTH 100

/* Scripts look for upstream's first two lines. */
static void print_banner(void)
{
	printf("\ntrace-cmd version %s (%s)\n\n", TC_UPSTREAM_VERSION, TC_BUILD_ID);
}

/* Prints TEXT from HELP_COLUMN on, given that the line already holds USED characters. */
static void print_description(int used, const char *text)
{
	if (used > HELP_COLUMN - 2) {
		putchar('\n');
		used = 0;
	}
	while (*text) {
		size_t size = strlen(text);

		if (size > LINE_WIDTH - HELP_COLUMN) {
			const char *space = memrchr(text, ' ', LINE_WIDTH - HELP_COLUMN);

			size = space ? (size_t)(space - text) : size;
		}
		printf("%*s%.*s\n", HELP_COLUMN - used, "", (int)size, text);
		text += size + (text[size] == ' ');
		used = 0;
	}
}

static void print_option(const struct cli_option *option)
{
	int used = printf("  ");

	if (option->id < CLI_LONG_ONLY)
		used += printf("-%c%s", option->id, option->name ? ", " : "");
	if (option->name)
		used += printf("--%s", option->name);
	if (option->argument && option->argument[0] == '[')
		used += printf("[%s%s", option->name ? "=" : "", option->argument + 1);
	else if (option->argument)
		used += printf(" %s", option->argument);
	print_description(used, option->help);
}

void cli_print_help(const struct cli_command *command)
{
	print_banner();
	printf("usage: trace-cmd %s%s%s%s\n  %s\n\n", command->name,
	       command->options[0] ? " [OPTIONS]" : "", command->operands ? " " : "",
	       command->operands ? command->operands : "", command->summary);
	for (size_t t = 0; t < CLI_MAX_TABLES && command->options[t]; t++)
		for (const struct cli_option *option = command->options[t]; option->id; option++)
			print_option(option);
	printf("\nMore: man trace-cmd-%s\n", command->name);
}

void cli_print_summary(void)
{
	static const char *const titles[CLI_GROUP_COUNT] = {
		[CLI_GROUP_RECORD] = "Capture events",
		[CLI_GROUP_READ] = "Read a trace",
		[CLI_GROUP_CONTROL] = "Control and inspect the kernel's tracer",
		[CLI_GROUP_FILES] = "Work on trace files",
		[CLI_GROUP_REMOTE] = "Trace other machines and guests",
	};

	print_banner();
	printf("usage: trace-cmd COMMAND [OPTIONS]\n");
	for (enum cli_group group = 0; group < CLI_GROUP_COUNT; group++) {
		printf("\n%s:\n", titles[group]);
		for (const struct cli_command *const *command = cli_commands; *command; command++)
			if ((*command)->group == group)
				printf("  %-14s%s\n", (*command)->name, (*command)->summary);
	}
	printf("\nSee 'trace-cmd COMMAND --help'.\n");
}
