#include "table/tables.h"

#include "render/number.h"
#include "stream/naming.h"
#include "table/text.h"

static const char lost_format[] =
	"name: lost\nID: 0\nfield:s64 count; offset:8; size:8; signed:1;\n";
static const char unknown_format[] = "name: unknown\nID: 0\nfield:u8 record[]; offset:0; size:0;\n";

/* In JSON, a table's name is a key beside these. */
static const char *const reserved_names[] = { "time",	  "cpu",   "pid",   "task",
					      "instance", "trace", "flags", "preempt_count",
					      "system",	  "event", "lost",  "unknown",
					      "schema" };

struct tc_column_type tc_table_column(const struct tc_table *table, size_t index)
{
	static const struct tc_column_type common[TC_COMMON_COLUMNS] = {
		{ "common_time", 8 },  { "common_cpu", 4 },	      { "common_pid", 4, true },
		{ "common_task" },     { "common_instance" },	      { "common_trace", 4 },
		{ "common_flags", 1 }, { "common_preempt_count", 1 },
	};
	const struct tc_column *column;

	if (index < TC_COMMON_COLUMNS)
		return common[index];
	column = &table->columns.items[index - TC_COMMON_COLUMNS];
	if (column->kind > TC_COLUMN_LIST)
		return (struct tc_column_type){ column->name };
	return (struct tc_column_type){ column->name, column->field.element_size,
					column->field.is_signed, column->kind == TC_COLUMN_LIST };
}

int tc_tables_start(struct tc_tables *tables, struct tc_selection *selection, struct tc_error *err)
{
	tables->selection = selection;
	for (size_t i = 0; i < TC_COUNT(reserved_names); i++)
		if (!tc_name_set_add(&tables->names, reserved_names[i], ""))
			return tc_fail_memory(err);
	if (tc_format_parse(&tables->lost, "", lost_format, false, 8, err))
		return -1;
	return tc_format_parse(&tables->unknown, "", unknown_format, false, 8, err);
}

static void free_table(struct tc_table *table)
{
	tc_name_set_free(&table->column_names);
	tc_program_free(table->program);
	free(table->columns.items);
	free(table);
}

void tc_tables_free(struct tc_tables *tables)
{
	for (size_t i = 0; i < tables->all.count; i++)
		free_table(tables->all.items[i]);
	free(tables->all.items);
	tc_name_set_free(&tables->names);
	tc_map_free(&tables->by_format, NULL);
	tc_format_free(&tables->lost);
	tc_format_free(&tables->unknown);
}

static bool add_column(struct tc_table *table, const char *name, const char *ending,
		       enum tc_column_kind kind, struct tc_field field)
{
	const char *chosen = tc_name_set_add(&table->column_names, name, ending);
	struct tc_column *column = chosen ? TC_PUSH(&table->columns) : NULL;

	if (column)
		*column = (struct tc_column){ chosen, kind, field };
	return column != NULL;
}

static bool holds_code_addresses(const struct tc_format *format, const struct tc_field *field)
{
	static const char *const names[] = {
		"ip",	  "parent_ip", "func",	     "function",     "call_site",
		"caller", "callsite",  "__probe_ip", "__probe_func", "__probe_ret_ip"
	};

	for (size_t i = 0; i < TC_COUNT(names); i++)
		if (strcmp(field->name, names[i]) == 0)
			return field->element_size == format->long_size &&
			       strcmp(format->name, "user_stack") != 0;
	return false;
}

static bool add_columns(struct tc_table *table)
{
	const struct tc_format *format = table->format;
	struct tc_error ignored;

	for (size_t i = 0; i < TC_COMMON_COLUMNS; i++)
		if (!tc_name_set_add(&table->column_names, tc_table_column(table, i).name, ""))
			return false;
	for (size_t i = format->common_count; i < format->fields.count; i++) {
		struct tc_field field = format->fields.items[i];
		const enum tc_column_kind kind = field.kind == TC_FIELD_NUMBER ? TC_COLUMN_NUMBER
						 : field.is_string	       ? TC_COLUMN_STRING
									       : TC_COLUMN_LIST;

		/* The format declares a few frames; the record holds as many as there are. */
		if (field.kind == TC_FIELD_ARRAY && strcmp(field.name, "caller") == 0)
			field.size = 0;
		if (!add_column(table, field.name, "", kind, field) ||
		    (holds_code_addresses(format, &field) &&
		     !add_column(table, field.name, "_symbol", TC_COLUMN_SYMBOL, field)))
			return false;
	}
	/* Their fields are only addresses of strings, and packed arguments. */
	if (strcmp(format->name, "bprint") == 0 || strcmp(format->name, "bputs") == 0)
		table->program = tc_program_compile(table->catalog, format, &ignored);
	return !table->program ||
	       add_column(table, "text", "", TC_COLUMN_TEXT, (struct tc_field){ 0 });
}

static struct tc_table *add_table(struct tc_tables *tables, const struct tc_format *format,
				  struct tc_catalog *catalog)
{
	struct tc_table *table = calloc(1, sizeof(*table)), **slot = NULL;

	if (!table)
		return NULL;
	*table = (struct tc_table){ .index = tables->all.count,
				    .format = format,
				    .catalog = catalog };
	table->name = format == &tables->lost || format == &tables->unknown
			      ? format->name
			      : tc_name_set_add(&tables->names, format->name, "");
	if (table->name && add_columns(table))
		slot = TC_PUSH(&tables->all);
	if (!slot) {
		free_table(table);
		return NULL;
	}
	*slot = table;
	return tc_map_put(&tables->by_format, (uintptr_t)format, table) ? table : NULL;
}

struct tc_table *tc_tables_obtain(struct tc_tables *tables, const struct tc_format *format,
				  struct tc_catalog *catalog)
{
	struct tc_table *table = tc_map_get(&tables->by_format, (uintptr_t)format);

	return table ? table : add_table(tables, format, catalog);
}

bool tc_tables_row(struct tc_tables *tables, const struct tc_event *event, struct tc_row *row)
{
	struct tc_catalog *catalog = event->buffer->trace->catalog;
	const struct tc_format *format = tc_tables_format(tables, event);

	*row = (struct tc_row){
		.table = tc_map_get(&tables->by_format, (uintptr_t)format),
		.buffer = event->buffer,
		.data = event->data,
		.time = event->time,
		.size = event->size,
		.cpu = event->cpu,
		.pid = event->data ? tc_common_pid(event->data, catalog->big_endian) : -1,
	};
	if (TC_UNLIKELY(!event->data)) {
		tc_store(tables->made_up + TC_COMMON_SIZE, sizeof(int64_t), false,
			 (uint64_t)event->lost);
		row->data = tables->made_up;
		row->size = sizeof(tables->made_up);
	}
	row->task = event->data ? tc_event_comm(event) : NULL;
	if (TC_UNLIKELY(!row->table) && !(row->table = add_table(tables, format, catalog))) {
		tables->failed = true;
		return false;
	}
	row->table->rows++;
	return true;
}

bool tc_tables_next(struct tc_tables *tables, struct tc_row *row)
{
	const struct tc_event *event = tc_selection_next(tables->selection);

	return event && tc_tables_row(tables, event, row);
}

struct tc_bytes tc_cell_text(const struct tc_row *row, const struct tc_column *column,
			     struct tc_buf *scratch)
{
	const struct tc_field *field = &column->field;
	struct tc_bytes addresses;

	if (column->kind == TC_COLUMN_STRING)
		return tc_field_string(field, row->data, row->size);
	scratch->size = 0;
	if (column->kind == TC_COLUMN_TEXT) {
		tc_program_run_at(row->table->program, row->data, row->size, row->time, scratch);
		return (struct tc_bytes){ (const uint8_t *)tc_buf_text(scratch),
					  (uint32_t)scratch->size };
	}
	addresses = tc_field_bytes(field, row->data, row->size);
	for (uint32_t at = 0; at + field->element_size <= addresses.size;
	     at += field->element_size) {
		const uint64_t address =
			tc_load(addresses.data + at, field->element_size, field->big_endian);
		struct tc_symbol symbol;

		if (at)
			tc_buf_add_char(scratch, ';');
		if (!tc_symbols_find_at(tc_catalog_symbols(row->table->catalog), address, row->time,
					&symbol))
			continue;
		if (addresses.size == field->element_size)
			return (struct tc_bytes){ (const uint8_t *)symbol.name, symbol.name_size };
		tc_buf_add(scratch, symbol.name, symbol.name_size);
	}
	return (struct tc_bytes){ (const uint8_t *)tc_buf_text(scratch), (uint32_t)scratch->size };
}

struct tc_bytes tc_row_string(const struct tc_row *row, size_t index, struct tc_buf *scratch)
{
	if (index == TC_COMMON_TASK)
		return tc_row_task(row);
	if (index == TC_COMMON_INSTANCE)
		return tc_text_bytes(row->buffer->info.name);
	return tc_cell_text(row, &row->table->columns.items[index - TC_COMMON_COLUMNS], scratch);
}

static void add_number(struct tc_buf *out, const struct tc_field *field, uint64_t value)
{
	if (field->is_signed)
		tc_add_signed(out, (int64_t)value);
	else
		tc_add_unsigned(out, value);
}

void tc_cell_add_numbers(struct tc_buf *out, const struct tc_row *row,
			 const struct tc_column *column)
{
	const struct tc_field *field = &column->field;
	struct tc_bytes bytes;

	if (column->kind == TC_COLUMN_NUMBER) {
		add_number(out, field, tc_field_number(field, row->data, row->size));
		return;
	}
	bytes = tc_field_bytes(field, row->data, row->size);
	tc_buf_add_char(out, '[');
	for (uint32_t at = 0; at + field->element_size <= bytes.size; at += field->element_size) {
		if (at)
			tc_buf_add_char(out, ',');
		add_number(out, field, tc_list_element(field, bytes, at));
	}
	tc_buf_add_char(out, ']');
}

int tc_tables_check(const struct tc_tables *tables, struct tc_error *err)
{
	return tables->failed ? tc_fail_memory(err) : 0;
}
