/* What every subcommand shares: its description, option parsing and the way it reports failure. */
#pragma once

#include <getopt.h>
#include <stdio.h>

#include "base/error.h"

/* Ids from here up belong to options that have no letter; a letter is its own id. */
#define CLI_LONG_ONLY 256

/* A command's own ids start there. Each table that commands share starts at one of these. */
enum {
	CLI_IDS_READING = 0x1000,
	CLI_IDS_OUTPUT = 0x1100,
	CLI_IDS_FACTS = 0x1200,
	CLI_IDS_PROFILE = 0x1300,
	CLI_IDS_FLAME = 0x1400,
	CLI_IDS_RECORDING = 0x1500,
	CLI_IDS_DESTINATION = 0x1600,
	CLI_IDS_SERVICE = 0x1700,
	CLI_IDS_AGENTS = 0x1800,
	CLI_IDS_IDLE = 0x1900,
	CLI_IDS_FLIGHT = 0x1a00,
	CLI_IDS_STACKS = 0x1f00,
	CLI_IDS_SPAN = 0x2000,
	CLI_IDS_BUILT_IN = 0x10000,
};

#define CLI_MAX_TABLES 16
#define CLI_MAX_OPTIONS 128
#define CLI_END (-1)
#define CLI_REFUSED (-2)
#define CLI_FAILURE 255

/* One row drives parsing, --help and the check of the manual page. An empty row ends a table. */
struct cli_option {
	int id;
	const char *name;     /* the long form, or NULL */
	const char *argument; /* "FILE"; "[LEVEL]" if it may be left out; NULL if there is none */
	const char *help;
};

enum cli_group {
	CLI_GROUP_RECORD,
	CLI_GROUP_READ,
	CLI_GROUP_CONTROL,
	CLI_GROUP_FILES,
	CLI_GROUP_REMOTE,
	CLI_GROUP_COUNT,
};

struct cli;

/* trace-cmd/commands/NAME.c defines `const struct cli_command NAME_command`. */
struct cli_command {
	const char *name;
	enum cli_group group;
	const char *summary;
	const char *operands;
	/* Options end at the first operand, so that a traced command needs no "--". */
	bool runs_command;
	const struct cli_option *options[CLI_MAX_TABLES];
	/* Returns the exit status, or -1 with cli->err set. */
	int (*run)(struct cli *cli);
};

/* One run of one command. */
struct cli {
	const struct cli_command *command;
	int argc;
	char **argv;
	struct tc_log log; /* to stderr */
	struct tc_error err;
	bool from_peer; /* the words came from another machine; set it after cli_init */

	/* The latest option. */
	const struct cli_option *option;
	const char *value;
	/* Set once cli_next has returned CLI_END. */
	char **operands;
	int operand_count;

	char letters[3 * CLI_MAX_OPTIONS];
	struct option names[CLI_MAX_OPTIONS];
};

/* Every command, ended by NULL. */
extern const struct cli_command *const cli_commands[];

/* --verbose, which cli_next handles itself. */
extern const struct cli_option cli_verbose_options[];

/* The option at INDEX over all of the command's tables, or NULL past the last. */
const struct cli_option *cli_option_at(const struct cli_command *command, size_t index);

/* ARGV[0] is the command's name. */
void cli_init(struct cli *cli, const struct cli_command *command, int argc, char **argv);

/*
 * The id of the next option, or CLI_END. Help and wrong usage are printed, and end the program;
 * with `from_peer` they give CLI_REFUSED and an error instead.
 */
int cli_next(struct cli *cli);

/*
 * Parse the latest option's value; on failure they return -1 with an error that names the option.
 */
int cli_unsigned(struct cli *cli, uint64_t least, uint64_t most, uint64_t *value);
int cli_signed(struct cli *cli, int64_t *value);
/* A number with no unit counts BARE_UNIT. That and the bounds are in bytes, or in nanoseconds. */
int cli_size(struct cli *cli, uint64_t bare_unit, uint64_t least, uint64_t most, uint64_t *bytes);
int cli_duration(struct cli *cli, uint64_t bare_unit, uint64_t least, uint64_t most,
		 uint64_t *nanoseconds);
/* A file's permissions, in octal. Never 0. */
int cli_mode(struct cli *cli, mode_t *mode);
/* Gives the index of the value among NAMES, in any letter case. */
int cli_choice(struct cli *cli, const char *const *names, size_t count);
int cli_log_level(struct cli *cli);
int cli_bad_value(struct cli *cli, const char *expected, ...) TC_PRINTF(2, 3);

/* Sets an error that points to the command's help, and returns -1. */
int cli_usage_error(struct cli *cli, const char *format, ...) TC_PRINTF(2, 3);
int cli_limit_operands(struct cli *cli, int most);

/* Prints ERR to stderr and returns the exit status that goes with it. */
int cli_report(const struct tc_error *err);

void cli_print_help(const struct cli_command *command);
void cli_print_summary(void);
