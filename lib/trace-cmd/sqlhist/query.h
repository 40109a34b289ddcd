/*
 * A query in the dialect of tracefs_sql(3), checked against the events' formats.
 *
 * libtracefs's own compiler is not used. In 1.6, which Debian 12 has, it needs a mounted tracefs
 * even with a copy of the formats, lacks stack traces and sums, and loops for ever on a field that
 * is selected twice.
 */
#pragma once

#include "event/format.h"

enum tc_sql_side {
	TC_SQL_START, /* the event after FROM */
	TC_SQL_END,   /* the event after JOIN */
	TC_SQL_SIDES,
};

struct tc_sql_event {
	const char *label; /* NULL if it has none */
	struct tc_buf format_text;
	struct tc_format format;
	struct tc_buf filter; /* in the kernel's syntax; may be empty */
};

struct tc_sql_field {
	enum tc_sql_side side;
	const char *name;	  /* as a histogram spells it */
	const char *filter_name;  /* as a filter does; NULL if filters cannot use it */
	const char *column_name;  /* for a column that is given none */
	const char *special_type; /* for a field that no format declares; otherwise: */
	const struct tc_field *declared;
};

struct tc_sql_column {
	const char *name;
	struct tc_sql_field operands[2];
	char sign;     /* '+' or '-' between two operands; 0 if there is one */
	char cast[48]; /* the type in CAST(... AS type), or "" */
};

/* Two fields that must be equal for an end event to match a start event. */
struct tc_sql_key {
	struct tc_sql_field fields[TC_SQL_SIDES];
};

/* Every string in it is lent by `tokens`, by a format, or is static. */
struct tc_sql_query {
	struct tc_strings tokens;
	bool is_join;
	struct tc_sql_event events[TC_SQL_SIDES];
	TC_ARRAY(struct tc_sql_column) columns;
	TC_ARRAY(struct tc_sql_key) keys;
};

/* Fills the zeroed QUERY. TRACING_DIR is tracefs, or a copy. Free it after a failure too. */
int tc_sql_parse(struct tc_sql_query *query, const char *text, const char *tracing_dir,
		 struct tc_error *err);
void tc_sql_query_free(struct tc_sql_query *query);

/* Whether TEXT can name an event, a field or a variable. */
bool tc_sql_is_name(const char *text);
