/* A selection as rows of typed tables, one table for each kind of event. */
#pragma once

#include "render/program.h"
#include "stream/selection.h"
#include "table/name_set.h"

enum tc_column_kind {
	TC_COLUMN_NUMBER,
	TC_COLUMN_LIST,
	TC_COLUMN_STRING,
	TC_COLUMN_SYMBOL, /* the names at a field's addresses */
	TC_COLUMN_TEXT,	  /* the event as the kernel prints it */
};

struct tc_column {
	const char *name;
	enum tc_column_kind kind;
	struct tc_field field;
};

struct tc_table {
	const char *name; /* letters, digits and _; no other table has it, in any letter case */
	size_t index;
	const struct tc_format *format;
	struct tc_catalog *catalog;
	struct tc_program *program;
	TC_ARRAY(struct tc_column) columns;
	struct tc_name_set column_names;
	uint64_t rows;
};

/* Losses are rows of the table `lost`, and events without a format rows of `unknown`. */
struct tc_row {
	struct tc_table *table;
	const struct tc_trace_buffer *buffer;
	const struct tc_comm *task; /* NULL if it has no name */
	const uint8_t *data;	    /* lent until the next row */
	uint64_t time;
	uint32_t size, cpu;
	int32_t pid;
};

/* The columns that every table starts with, in order. */
enum tc_common_column {
	TC_COMMON_TIME,
	TC_COMMON_CPU,
	TC_COMMON_PID,
	TC_COMMON_TASK,
	TC_COMMON_INSTANCE,
	TC_COMMON_TRACE,
	TC_COMMON_FLAGS,
	TC_COMMON_PREEMPT_COUNT,
	TC_COMMON_COLUMNS,
};

struct tc_column_type {
	const char *name;
	uint32_t size; /* of a number; 0 for a string */
	bool is_signed, is_list, is_boolean;
};

/* INDEX counts the common columns first. For those, TABLE may be NULL. */
struct tc_column_type tc_table_column(const struct tc_table *table, size_t index);

struct tc_tables {
	struct tc_selection *selection;
	TC_ARRAY(struct tc_table *) all; /* in the order in which they first had a row */
	struct tc_map by_format;
	struct tc_name_set names;
	struct tc_format lost, unknown;
	uint8_t made_up[TC_COMMON_SIZE + sizeof(int64_t)];
	bool failed;
};

/* Fills the zeroed TABLES. Free it after a failure too. */
int tc_tables_start(struct tc_tables *tables, struct tc_selection *selection, struct tc_error *err);
void tc_tables_free(struct tc_tables *tables);

/* Lends the table of FORMAT, which may be `lost` or `unknown`. NULL when memory runs out. */
struct tc_table *tc_tables_obtain(struct tc_tables *tables, const struct tc_format *format,
				  struct tc_catalog *catalog);

static inline const struct tc_format *tc_tables_format(const struct tc_tables *tables,
						       const struct tc_event *event)
{
	return event->format ? event->format : event->data ? &tables->unknown : &tables->lost;
}

/* False at the end, or when memory has run out: tc_tables_check tells. */
bool tc_tables_next(struct tc_tables *tables, struct tc_row *row);
/* The same for an event that the caller has taken from the stream. */
bool tc_tables_row(struct tc_tables *tables, const struct tc_event *event, struct tc_row *row);
int tc_tables_check(const struct tc_tables *tables, struct tc_error *err);

static inline struct tc_bytes tc_row_task(const struct tc_row *row)
{
	return row->task
		       ? (struct tc_bytes){ (const uint8_t *)row->task->name, row->task->name_size }
		       : (struct tc_bytes){ (const uint8_t *)"", 0 };
}

/* For the common columns that are no strings. */
static inline uint64_t tc_row_number(const struct tc_row *row, enum tc_common_column column)
{
	switch (column) {
	case TC_COMMON_TIME:
		return row->time;
	case TC_COMMON_CPU:
		return row->cpu;
	case TC_COMMON_PID:
		return (uint64_t)row->pid;
	case TC_COMMON_TRACE:
		return row->buffer->trace->index;
	case TC_COMMON_FLAGS:
		return tc_common_flags(row->data);
	default:
		return tc_common_preempt_count(row->data);
	}
}

/* For any column of strings. INDEX counts the common columns first. SCRATCH may hold the text. */
struct tc_bytes tc_row_string(const struct tc_row *row, size_t index, struct tc_buf *scratch);
/* For the last three kinds of column: the text as it was traced. SCRATCH may hold it. */
struct tc_bytes tc_cell_text(const struct tc_row *row, const struct tc_column *column,
			     struct tc_buf *scratch);

/* Whether the column's text follows from its field's number alone, at any time. */
static inline bool tc_column_is_fixed_symbol(const struct tc_table *table,
					     const struct tc_column *column)
{
	return column->kind == TC_COLUMN_SYMBOL && column->field.kind == TC_FIELD_NUMBER &&
	       tc_symbols_are_fixed(tc_catalog_symbols(table->catalog));
}

/* Appends a number, or a list as [1,2,3]. */
void tc_cell_add_numbers(struct tc_buf *out, const struct tc_row *row,
			 const struct tc_column *column);

/* A list's element at byte AT of its field's bytes. */
static inline uint64_t tc_list_element(const struct tc_field *field, struct tc_bytes bytes,
				       uint32_t at)
{
	const uint64_t value = tc_load(bytes.data + at, field->element_size, field->big_endian);

	return field->is_signed ? (uint64_t)tc_sign_extend(value, field->element_size) : value;
}
