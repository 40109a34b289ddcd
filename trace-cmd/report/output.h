/* Standard output for long text: a pager and colour on a terminal, progress when it is a file. */
#pragma once

#include <sys/types.h>

#include "cli.h"

/* --no-pager, --color */
extern const struct cli_option output_options[];

enum output_color {
	OUTPUT_COLOR_AUTO,
	OUTPUT_COLOR_ALWAYS,
	OUTPUT_COLOR_NEVER,
};

struct output {
	bool no_pager;
	enum output_color when;

	/* Set by output_decide. */
	bool for_terminal; /* traced text must be made safe */
	bool color;

	pid_t pager;
	bool wants_progress, progress_shown;
	uint64_t progress_due;
};

/* Takes the latest option if it belongs to the table, and passes over any other. */
int output_option(struct output *output, struct cli *cli, int id);

void output_decide(struct output *output, const struct cli *cli);
/* Starts the pager, so it comes before any thread. From then on a closed pipe is EPIPE. */
int output_open(struct output *output, struct cli *cli);
/* Waits until the user has left the pager. Messages printed after it stay on the screen. */
void output_close(struct output *output);

/* OUTPUT is a struct output; FRACTION runs from 0 to 1. */
void output_progress(void *output, double fraction);
