/* Shell completion, made from the same tables that parse the options. */
#include <string.h>

#include "cli.h"

/* Where a value's choices come from; any other value is completed as a file name. */
static const struct {
	const char *argument, *list;
} sources[] = {
	{ "EVENT", "trace-cmd list -e 2>/dev/null" },
	{ "TRACER", "trace-cmd list -t 2>/dev/null" },
};

static const char *source_of(const struct cli_option *option)
{
	for (size_t i = 0; option->argument && i < TC_COUNT(sources); i++)
		if (strcmp(option->argument, sources[i].argument) == 0)
			return sources[i].list;
	return NULL;
}

static void bash_command(const struct cli_command *command)
{
	const struct cli_option *option;

	printf("\t%s)\n\t\twords='--help", command->name);
	for (size_t i = 0; (option = cli_option_at(command, i)); i++) {
		if (option->id < CLI_LONG_ONLY)
			printf(" -%c", option->id);
		if (option->name)
			printf(" --%s", option->name);
	}
	printf("'\n");
	for (size_t i = 0; (option = cli_option_at(command, i)); i++)
		if (source_of(option) && option->id < CLI_LONG_ONLY)
			printf("\t\t[[ $before != -%c ]] || values=$(%s)\n", option->id,
			       source_of(option));
	printf("\t\t;;\n");
}

static void print_bash(void)
{
	/* Bash breaks words at a colon, which event names contain, so the line is split here. */
	printf("_trace_cmd() {\n"
	       "\tlocal typed words='' values=''\n"
	       "\tread -r -a typed <<<\"${COMP_LINE:0:COMP_POINT}.\"\n"
	       "\tlocal word=${typed[-1]%%.} before=${typed[-2]}\n"
	       "\tcase ${typed[1]} in\n");
	for (const struct cli_command *const *command = cli_commands; *command; command++)
		bash_command(*command);
	printf("\tesac\n\t((${#typed[@]} > 2)) || values='");
	for (const struct cli_command *const *command = cli_commands; *command; command++)
		printf("%s ", (*command)->name);
	printf("'\n"
	       "\t[[ $word != -* ]] || values=$words\n"
	       "\tmapfile -t COMPREPLY < <(compgen -W \"$values\" -- \"$word\")\n"
	       "\tCOMPREPLY=(\"${COMPREPLY[@]#\"${word%%\"${word##*:}\"}\"}\")\n"
	       "}\n"
	       "complete -o default -F _trace_cmd trace-cmd\n");
}

/* For a place inside single quotes, and inside one of zsh's own specifications. */
static void print_zsh_text(const char *text)
{
	for (; *text; text++) {
		if (*text == '\'')
			printf("'\\''");
		else
			printf("%s%c", strchr("[]:\\$`", *text) ? "\\" : "", *text);
	}
}

static void zsh_option(const struct cli_option *option, bool long_form)
{
	const bool optional = option->argument && *option->argument == '[';

	if (long_form)
		printf(" \\\n\t\t'*--%s%s[", option->name,
		       !option->argument ? ""
		       : optional	 ? "=-"
					 : "=");
	else
		printf(" \\\n\t\t'*-%c%s[", option->id,
		       !option->argument ? ""
		       : optional	 ? "-"
					 : "+");
	print_zsh_text(option->help);
	printf("]");
	if (option->argument) {
		printf(optional ? "::" : ":");
		print_zsh_text(option->argument);
		if (source_of(option))
			printf(":{compadd -- $(%s)}", source_of(option));
		else
			printf(":_files");
	}
	printf("'");
}

static void print_zsh(void)
{
	printf("_trace_cmd() {\n\tlocal -a known=(");
	for (const struct cli_command *const *command = cli_commands; *command; command++) {
		printf("\n\t\t'%s:", (*command)->name);
		print_zsh_text((*command)->summary);
		printf("'");
	}
	printf("\n\t)\n\tif ((CURRENT == 2)); then\n\t\t_describe command known\n\t\treturn\n\tfi\n"
	       "\tshift words\n\t((CURRENT--))\n\tcase $words[1] in\n");
	for (const struct cli_command *const *command = cli_commands; *command; command++) {
		const struct cli_option *option;

		printf("\t%s) _arguments -s '*:operand:_files'", (*command)->name);
		for (size_t i = 0; (option = cli_option_at(*command, i)); i++) {
			if (option->id < CLI_LONG_ONLY)
				zsh_option(option, false);
			if (option->name)
				zsh_option(option, true);
		}
		printf(" ;;\n");
	}
	printf("\tesac\n}\ncompdef _trace_cmd trace-cmd\n");
}

static int run(struct cli *cli)
{
	while (cli_next(cli) != CLI_END)
		;
	if (cli->operand_count == 1 && strcasecmp(cli->operands[0], "bash") == 0)
		print_bash();
	else if (cli->operand_count == 1 && strcasecmp(cli->operands[0], "zsh") == 0)
		print_zsh();
	else
		return cli_usage_error(cli, "name one shell: bash or zsh");
	return 0;
}

const struct cli_command completion_command = {
	.name = "completion",
	.group = CLI_GROUP_CONTROL,
	.summary = "print the script that completes commands and options in a shell",
	.operands = "bash|zsh",
	.run = run,
};
