/*
 * What the commands that read traces share: the options that name files and choose events, and
 * the stream that they open.
 *
 *	TC_AUTO(reading_free) struct reading reading = { 0 };
 *
 *	while ((id = cli_next(cli)) != CLI_END)
 *		if (own_option(id) ... else reading_option(&reading, cli, id))
 *			return -1;
 *	if (reading_open(&reading, cli))
 *		return -1;
 *	while ((event = tc_selection_next(reading.selection)))
 *		...
 *	return reading_finish(&reading, cli);
 *
 * The manual describes the three tables in {input,selection,clock}-options.adoc.
 */
#pragma once

#include "cli.h"
#include "model/model.h"

/* -i */
extern const struct cli_option reading_input_options[];
/* -F, -v, -I, -S, --cpu, --pid, --comm, --from, --to */
extern const struct cli_option reading_selection_options[];
/* Only --pid, --comm, --from and --to of those. */
extern const struct cli_option reading_task_options[];
/* --ts-offset, --ts2secs, --nodate, --raw-ts, --kallsyms */
extern const struct cli_option reading_time_options[];

struct reading_input {
	const char *path;
	struct tc_trace_options options;
	struct tc_trace *trace; /* once opened */
};

/* The value of --from or --to. */
struct reading_time {
	const char *text; /* NULL if it was not given */
	bool is_seconds, is_ticks;
	uint64_t nanoseconds, ticks;
};

struct reading {
	TC_ARRAY(struct reading_input) inputs;
	struct tc_trace_options defaults;
	struct tc_criteria criteria;
	bool dropping; /* -v was seen */
	const char *kallsyms;
	struct reading_time from, to;
	/* The span takes in every time that rounds into it, if times are shown in steps of this. */
	uint64_t time_step;
	/* Set it before opening to have --from and --to count from the first event, at `origin`. */
	bool from_first_event;
	uint64_t origin;

	bool model_sees_all;   /* the command applies `criteria` itself */
	bool shows_loss_marks; /* the command prints each loss where it happened */
	bool shows_text;       /* it prints a latency tracer's text */

	struct tc_stream *stream;
	struct tc_selection *selection;
	struct tc_model *model; /* once asked for */
};

void reading_free(struct reading *reading);

/* Takes the latest option if it belongs to one of the tables, and passes over any other. */
int reading_option(struct reading *reading, struct cli *cli, int id);

/* Opens the files of -i, or else the operands, or else trace.dat. */
int reading_open(struct reading *reading, struct cli *cli);

/* After opening: appends the options that give another command the same files and times. */
void reading_add_inputs(const struct reading *reading, struct tc_buf *command);

/* After opening: makes `model`, for a command that needs one. */
int reading_start_model(struct reading *reading, struct cli *cli);

/* After opening: refuses to let PATH, which may be NULL, take the place of an input. */
int reading_check_output(const struct reading *reading, struct cli *cli, const char *path);

/* After the walk: warns of lost events and of recordings cut short, and fails on damage. */
int reading_finish(struct reading *reading, struct cli *cli);
