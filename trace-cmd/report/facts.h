/* What `report` can print about a file instead of its events. */
#pragma once

#include "render/renderer.h"
#include "report/inputs.h"

extern const struct cli_option facts_options[];

struct facts {
	uint32_t wanted; /* a bit for each option of the table */
	const char *event_pattern;
};

/* Takes the latest option if it belongs to the table, and passes over any other. */
void facts_option(struct facts *facts, const struct cli *cli, int id);

/* Appends the "cpus=" line that starts the report of the file whose top buffer is TOP. */
void facts_add_heading(const struct tc_renderer *renderer, const struct tc_trace_buffer *top,
		       struct tc_buf *out);

/*
 * Appends what was asked, for each file. After a failure, what was appended is still worth showing.
 */
int facts_describe(const struct facts *facts, const struct reading *reading,
		   const struct tc_renderer *renderer, struct cli *cli, struct tc_buf *out);
