/* What the names in a query stand for. */
#pragma once

#include "sqlhist/query.h"

/* Reads the format of NAME, which is EVENT or SYSTEM.EVENT. */
int tc_sql_find_event(const char *tracing_dir, const char *name, struct tc_sql_event *event,
		      struct tc_error *err);

/* NAME is FIELD or EVENT.FIELD, where EVENT may be a label. */
int tc_sql_find_field(const struct tc_sql_query *query, const char *name,
		      struct tc_sql_field *field, struct tc_error *err);

/* Fills FIELD if that side has NAME. */
bool tc_sql_field_of(const struct tc_sql_query *query, enum tc_sql_side side, const char *name,
		     struct tc_sql_field *field);
