/* The tables that a query can name, and the passes over the trace that load them. */
#pragma once

#include "query/extract.h"

enum tc_model_table {
	TC_TABLE_TASKS,
	TC_TABLE_TASK_STATES,
	TC_TABLE_CPU_RUNS,
	TC_TABLE_INTERRUPTS,
	TC_TABLE_SYSCALLS,
	TC_TABLE_FUNCTION_CALLS,
	TC_TABLE_BLOCK_REQUESTS,
	TC_TABLE_VCPU_STATES,
	TC_TABLE_STACKS,
	TC_TABLE_TRACES,
	TC_MODEL_TABLES,
};

/* One trace's share of a table of events. Kernels may differ in an event's fields. */
struct tc_relation_part {
	const struct tc_format *format;
	struct tc_catalog *catalog;
	struct tc_map columns; /* from the relation's index to the part's, plus 1 */
	struct tc_relation *relation;
};

struct tc_relation {
	const char *name;
	size_t index; /* the model's come first */
	TC_ARRAY(struct tc_relation_part) parts;
	TC_ARRAY(struct tc_column_type) columns; /* once it is described */
	struct tc_name_set column_names;
	TC_ARRAY(struct tc_extract *) extracts;
	struct tc_extract *wanted; /* what the next pass fills */
};

struct tc_relations {
	struct tc_stream *stream;
	const struct tc_criteria *criteria;
	TC_ARRAY(struct tc_relation *) all;
	struct tc_name_set names;
	struct tc_tables tables;
	struct tc_scratch file;
};

/* Fills the zeroed RELATIONS. Free it after a failure too. */
int tc_relations_start(struct tc_relations *relations, struct tc_selection *selection,
		       struct tc_error *err);
void tc_relations_free(struct tc_relations *relations);

/* By a name in any letter case; NULL if there is none. */
struct tc_relation *tc_relations_find(const struct tc_relations *relations, const char *name);
/* Fills its `columns`, unless that is done. */
int tc_relation_describe(struct tc_relations *relations, struct tc_relation *relation,
			 struct tc_error *err);

/* Asks the next pass for COUNT columns of a described relation. A NULL COLUMNS means the first. */
int tc_relation_want(struct tc_relation *relation, const size_t *columns, size_t count,
		     struct tc_error *err);
/* Reads the trace, once for events and once for the model. Each wanted extract becomes its
 * relation's last. */
int tc_relations_load(struct tc_relations *relations, struct tc_error *err);
/* Loads every relation: with all of its columns, or only for its count of rows. */
int tc_relations_load_all(struct tc_relations *relations, bool with_columns, struct tc_error *err);

static inline struct tc_extract *tc_relation_latest(const struct tc_relation *relation)
{
	return relation->extracts.items[relation->extracts.count - 1];
}
