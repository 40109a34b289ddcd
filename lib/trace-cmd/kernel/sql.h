/* Histograms and synthetic events from a query in libtracefs's dialect of SQL. */
#pragma once

#include "base/array.h"
#include "base/buf.h"

struct tc_sql_request {
	const char *query;
	const char *name;	 /* of the synthetic event */
	const char *formats_dir; /* a tracing directory, or a copy of one */
	const char *tracing_dir; /* where the commands act */
	const char *instance;	 /* for a plain histogram; may be NULL */
	bool execute;

	/* What to do when a variable peaks or changes. */
	const char *variable;
	bool on_change;
	bool snapshot;
	bool trace;
	struct tc_strings saved_fields;
};

/* Appends the shell commands that do what the request asks and, if it says so, does it. */
int tc_sql_run(const struct tc_sql_request *request, struct tc_buf *commands, struct tc_error *err);
