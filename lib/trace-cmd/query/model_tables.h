/* The model's intervals as rows. What the trace does not tell is NULL. */
#pragma once

#include "query/relations.h"

#define TC_MOST_MODEL_COLUMNS 16

struct tc_model_table_info {
	const char *name, *about;
	struct tc_column_type columns[TC_MOST_MODEL_COLUMNS + 1]; /* ended by one without a name */
};

const struct tc_model_table_info *tc_model_table_info(enum tc_model_table table);

/* Runs a model over SELECTION's stream. An extract is NULL if its table is not wanted. */
int tc_model_tables_fill(struct tc_selection *selection,
			 struct tc_extract *const extracts[TC_MODEL_TABLES], struct tc_error *err);

/* The name of the machine that was traced; empty if the trace does not say. */
struct tc_bytes tc_trace_host(const struct tc_trace *trace);
