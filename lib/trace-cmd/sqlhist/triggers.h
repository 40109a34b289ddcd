/* From a query to the triggers that make its histogram or synthetic event. */
#pragma once

#include "kernel/journal.h"

struct tc_sql_request {
	const char *query;
	const char *name;	 /* of the synthetic event */
	const char *formats_dir; /* a tracing directory, or a copy of one */
	const char *instance;	 /* for a plain histogram */

	/* What to do when a variable peaks or changes. */
	const char *variable;
	bool on_change;
	bool snapshot;
	bool trace;
	struct tc_strings saved_fields;
};

/* Each text is to be appended to the file of the same index. */
struct tc_sql_commands {
	const char *instance; /* lent by the request */
	struct tc_strings files, texts;
};

void tc_sql_commands_free(struct tc_sql_commands *commands);

/* Fills the zeroed COMMANDS, without touching the kernel. */
int tc_sql_compile(const struct tc_sql_request *request, struct tc_sql_commands *commands,
		   struct tc_error *err);
int tc_sql_execute(const struct tc_sql_commands *commands, struct tc_journal *journal,
		   struct tc_error *err);
