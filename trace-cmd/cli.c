#include "cli.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"

enum {
	OPTION_HELP = CLI_IDS_BUILT_IN,
	OPTION_VERBOSE,
};

const struct cli_option cli_verbose_options[] = {
	{ OPTION_VERBOSE, "verbose", "[LEVEL]",
	  "how much to say: 0 to 6, or none, crit, err, warn, info, debug, all" },
	{ 0 },
};

/* Messages quote files, peers and traced text, so they are made safe for a terminal. */
static void print_message(const char *prefix, const char *message)
{
	TC_AUTO_BUF struct tc_buf line = { 0 };

	tc_buf_add_text(&line, prefix);
	tc_add_printable(&line, message, strlen(message));
	fprintf(stderr, "%s\n", tc_buf_text(&line));
}

static void write_log(void *context TC_UNUSED, enum tc_log_level level, const char *message)
{
	print_message(level == TC_LOG_WARNING ? "trace-cmd: warning: " : "trace-cmd: ", message);
}

int cli_report(const struct tc_error *err)
{
	print_message("trace-cmd: ", err->message);
	if (err->hint[0])
		print_message("  ", err->hint);
	return err->code > 0 && err->code < CLI_FAILURE ? err->code : CLI_FAILURE;
}

static int argument_kind(const struct cli_option *option)
{
	if (!option->argument)
		return no_argument;
	return option->argument[0] == '[' ? optional_argument : required_argument;
}

const struct cli_option *cli_option_at(const struct cli_command *command, size_t index)
{
	for (size_t t = 0; t < CLI_MAX_TABLES && command->options[t]; t++)
		for (const struct cli_option *option = command->options[t]; option->id; option++)
			if (index-- == 0)
				return option;
	return NULL;
}

static const struct cli_option *find_option(const struct cli_command *command, int id)
{
	const struct cli_option *option;

	for (size_t i = 0; (option = cli_option_at(command, i)) && option->id != id; i++)
		;
	return option;
}

void cli_init(struct cli *cli, const struct cli_command *command, int argc, char **argv)
{
	const struct cli_option *option;
	struct option *name = cli->names;
	char *letter;

	*cli = (struct cli){
		.command = command,
		.argc = argc,
		.argv = argv,
		.log = { .level = TC_LOG_WARNING, .write = write_log },
	};
	letter = stpcpy(cli->letters, command->runs_command ? "+:" : ":");
	for (size_t i = 0; i < CLI_MAX_OPTIONS - 2 && (option = cli_option_at(command, i)); i++) {
		const int kind = argument_kind(option);

		if (option->name)
			*name++ = (struct option){ option->name, kind, NULL, option->id };
		if (option->id < CLI_LONG_ONLY) {
			*letter++ = (char)option->id;
			letter = mempcpy(letter, "::", (size_t)kind);
		}
	}
	*letter = 'h';
	*name = (struct option){ "help", no_argument, NULL, OPTION_HELP };
	optind = 0;
}

int cli_usage_error(struct cli *cli, const char *format, ...)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	tc_buf_vprintf(&text, format, arguments);
	va_end(arguments);
	tc_error_set(&cli->err, 0, "%s", tc_buf_text(&text));
	return tc_hint(&cli->err, "See 'trace-cmd %s --help'.", cli->command->name);
}

static void explain_unknown_name(struct cli *cli, const char *word)
{
	TC_AUTO_FREE char *typed = strndup(word + 2, strcspn(word + 2, "="));
	struct tc_suggestion suggestion = { .typed = typed ? typed : "" };
	bool abbreviated = false;

	for (const struct option *name = cli->names; name->name; name++) {
		tc_suggestion_offer(&suggestion, name->name);
		abbreviated |= tc_starts_with(name->name, suggestion.typed);
	}
	cli_usage_error(cli,
			abbreviated ? "%s has several options that start with --%s"
				    : "%s has no option --%s",
			cli->command->name, suggestion.typed);
	if (suggestion.best)
		tc_error_set_hint(&cli->err, "Did you mean --%s?", suggestion.best);
}

static void explain_refusal(struct cli *cli, int refusal)
{
	const char *word = cli->argv[optind - 1];

	if (!optopt && strcmp(word, "--virt") == 0)
		cli_usage_error(cli, "--virt only available with record");
	else if (refusal == ':')
		cli_usage_error(cli, "%s needs a value, %s", word,
				find_option(cli->command, optopt)->argument);
	else if (!optopt)
		explain_unknown_name(cli, word);
	else if (optopt >= CLI_LONG_ONLY || find_option(cli->command, optopt))
		cli_usage_error(cli, "%s: this option takes no value", word);
	else
		cli_usage_error(cli, "%s has no option -%c", cli->command->name, optopt);
}

static int refuse(const struct cli *cli)
{
	if (!cli->from_peer)
		exit(cli_report(&cli->err));
	return CLI_REFUSED;
}

static int give_help(struct cli *cli, int id)
{
	if (cli->from_peer) {
		tc_error_set(&cli->err, EINVAL, "an agent prints no help");
		return CLI_REFUSED;
	}
	cli_print_help(cli->command);
	/* Upstream's -h ends with a failure. */
	exit(id == 'h' ? CLI_FAILURE : EXIT_SUCCESS);
}

int cli_next(struct cli *cli)
{
	for (;;) {
		const int id = getopt_long(cli->argc, cli->argv, cli->letters, cli->names, NULL);

		cli->value = optarg;
		cli->option = find_option(cli->command, id);
		if (id == CLI_END) {
			cli->operands = cli->argv + optind;
			cli->operand_count = cli->argc - optind;
		} else if (id == OPTION_HELP || (id == 'h' && !cli->option)) {
			return give_help(cli, id);
		} else if (!cli->option) {
			explain_refusal(cli, id);
			return refuse(cli);
		} else if (id == OPTION_VERBOSE) {
			if (cli_log_level(cli))
				return refuse(cli);
			continue;
		}
		return id;
	}
}

int cli_bad_value(struct cli *cli, const char *expected, ...)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	va_list arguments;

	if (cli->option->id < CLI_LONG_ONLY)
		tc_buf_printf(&text, "-%c needs ", cli->option->id);
	else
		tc_buf_printf(&text, "--%s needs ", cli->option->name);
	va_start(arguments, expected);
	tc_buf_vprintf(&text, expected, arguments);
	va_end(arguments);
	return cli_usage_error(cli, "%s, not '%s'", tc_buf_text(&text), cli->value);
}

int cli_unsigned(struct cli *cli, uint64_t least, uint64_t most, uint64_t *value)
{
	if (tc_parse_unsigned(cli->value, 10, value) && *value >= least && *value <= most)
		return 0;
	return cli_bad_value(cli, "a number from %" PRIu64 " to %" PRIu64, least, most);
}

int cli_signed(struct cli *cli, int64_t *value)
{
	return tc_parse_signed(cli->value, 0, value) ? 0 : cli_bad_value(cli, "a whole number");
}

int cli_size(struct cli *cli, uint64_t bare_unit, uint64_t least, uint64_t most, uint64_t *bytes)
{
	static const char *const units[] = { "", "K", "M", "G", "T" };
	uint64_t bound;
	size_t unit = 0;

	if (!tc_parse_size(cli->value, bare_unit, bytes))
		return cli_bad_value(cli, "a size, such as 512K, 10M or 1.5G");
	if (*bytes >= least && *bytes <= most)
		return 0;
	for (bound = *bytes < least ? least : most;
	     bound % TC_KIB == 0 && unit + 1 < TC_COUNT(units); unit++)
		bound /= TC_KIB;
	return cli_bad_value(cli, "a size of at %s %" PRIu64 "%sB",
			     *bytes < least ? "least" : "most", bound, units[unit]);
}

int cli_duration(struct cli *cli, uint64_t bare_unit, uint64_t least, uint64_t most,
		 uint64_t *nanoseconds)
{
	if (!tc_parse_duration(cli->value, bare_unit, nanoseconds))
		return cli_bad_value(cli, "a duration, such as 250ms, 1.5s or 1h");
	if (*nanoseconds >= least && *nanoseconds <= most)
		return 0;
	return cli_bad_value(cli, "at %s %.10g seconds", *nanoseconds < least ? "least" : "most",
			     (double)(*nanoseconds < least ? least : most) / TC_NS_PER_SECOND);
}

int cli_mode(struct cli *cli, mode_t *mode)
{
	uint64_t value;

	if (!tc_parse_unsigned(cli->value, 8, &value) || value > 0777 || !(value & S_IRUSR))
		return cli_bad_value(cli, "a mode in octal that lets the owner read, such as 0640");
	*mode = (mode_t)value;
	return 0;
}

int cli_choice(struct cli *cli, const char *const *names, size_t count)
{
	TC_AUTO_BUF struct tc_buf list = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (strcasecmp(cli->value, names[i]) == 0)
			return (int)i;
		tc_buf_printf(&list, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", names[i]);
	}
	return cli_bad_value(cli, "%s", tc_buf_text(&list));
}

int cli_log_level(struct cli *cli)
{
	static const char *const names[] = {
		"none", "crit", "err", "warn", "info", "debug", "all"
	};
	const char *level = cli->value ? cli->value : "info";

	for (size_t i = 0; i < TC_COUNT(names); i++) {
		if (strncasecmp(level, names[i], strlen(names[i])) == 0 ||
		    (level[0] == (char)('0' + i) && !level[1])) {
			cli->log.level = (enum tc_log_level)i;
			return 0;
		}
	}
	return cli_bad_value(cli, "0 to 6, or none, crit, err, warn, info, debug or all");
}

int cli_limit_operands(struct cli *cli, int most)
{
	if (cli->operand_count <= most)
		return 0;
	return cli_usage_error(cli, "%s did not expect '%s'", cli->command->name,
			       cli->operands[most]);
}
