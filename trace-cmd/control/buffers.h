/* Choosing the buffers that a command acts on, with -B, -a and -t. */
#pragma once

#include "cli.h"
#include "kernel/tracefs.h"

struct buffer_choice {
	struct tc_strings named;
	bool all_instances;
	bool top;
};

#define AUTO_BUFFER_CHOICE TC_AUTO(buffer_choice_free)

/* -B, -a and -t. */
extern const struct cli_option buffer_choice_options[];

void buffer_choice_free(struct buffer_choice *choice);
/* Takes the latest option, which is one of the three. */
int buffer_choice_option(struct cli *cli, struct buffer_choice *choice);
/* Appends the chosen buffers, the top one first; with no choice made, only that. All must exist. */
int buffer_choice_resolve(const struct buffer_choice *choice, const struct tc_tracefs *fs,
			  struct tc_strings *buffers, struct tc_error *err);

/*
 * The whole of stop, restart and clear: writes TEXT to FILE in each buffer that the options choose.
 */
int write_to_chosen_buffers(struct cli *cli, const char *file, const char *text);
