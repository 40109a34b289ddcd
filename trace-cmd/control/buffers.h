/* Choosing the buffers that a command acts on, with -B, -a and -t. */
#pragma once

#include "cli.h"
#include "kernel/buffers.h"

/* -B, -a and -t. */
extern const struct cli_option buffer_choice_options[];

/* Takes the latest option, which is one of the three. */
int buffer_choice_option(struct cli *cli, struct tc_buffer_choice *choice);

/* The whole of stop, restart and clear: calls ACT with the buffers that the options choose. */
int act_on_chosen_buffers(struct cli *cli,
			  int (*act)(const struct tc_tracefs *fs, const struct tc_strings *buffers,
				     struct tc_error *err));
