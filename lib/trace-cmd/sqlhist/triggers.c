#include "sqlhist/triggers.h"

#include "base/text.h"
#include "sqlhist/names.h"

/*
 * The text of two triggers and of the synthetic event that they emit. The kernel looks variables up
 * in all histograms, so each one's name has the synthetic event's in it.
 */
struct join {
	const struct tc_sql_request *request;
	struct tc_buf definition, arguments, triggers[TC_SQL_SIDES];
	unsigned start_variables;
};

void tc_sql_commands_free(struct tc_sql_commands *commands)
{
	tc_strings_free(&commands->files);
	tc_strings_free(&commands->texts);
}

static int add_command(struct tc_sql_commands *commands, const char *file,
		       const struct tc_buf *text, struct tc_error *err)
{
	if (tc_buf_check(text, err) || tc_strings_add(&commands->files, file, err))
		return -1;
	return tc_strings_add(&commands->texts, tc_buf_text(text), err);
}

static int add_trigger(struct tc_sql_commands *commands, const struct tc_sql_event *event,
		       struct tc_buf *text, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf file = { 0 };

	tc_buf_printf(&file, "events/%s/%s/trigger", event->format.system, event->format.name);
	if (event->filter.size)
		tc_buf_printf(text, " if %s", tc_buf_text(&event->filter));
	return tc_buf_check(&file, err) ? -1 : add_command(commands, tc_buf_text(&file), text, err);
}

static int add_modifier(struct tc_buf *keys, const char *cast, struct tc_error *err)
{
	static const char *const modifiers[][2] = {
		{ "HEX", "hex" },	  { "SYM", "sym" },	  { "SYM-OFFSET", "sym-offset" },
		{ "SYSCALL", "syscall" }, { "COMM", "execname" }, { "EXECNAME", "execname" },
		{ "LOG", "log2" },	  { "LOG2", "log2" },
	};

	for (size_t i = 0; i < TC_COUNT(modifiers); i++) {
		if (strcasecmp(cast, modifiers[i][0]) == 0) {
			tc_buf_printf(keys, ".%s", modifiers[i][1]);
			return 0;
		}
	}
	return tc_fail(err, EINVAL,
		       "CAST takes HEX, SYM, SYM-OFFSET, SYSCALL, COMM, LOG or COUNTER, not '%s'",
		       cast);
}

static int compile_histogram(const struct tc_sql_query *query, struct tc_sql_commands *commands,
			     struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 }, sums = { 0 };

	for (size_t i = 0; i < query->columns.count; i++) {
		const char *field = query->columns.items[i].operands[0].name,
			   *cast = query->columns.items[i].cast;

		if (strcasecmp(cast, "COUNTER") == 0 || strcasecmp(cast, "_COUNTER_") == 0) {
			tc_buf_printf(&sums, "%s%s", sums.size ? "," : ":vals=", field);
			continue;
		}
		tc_buf_printf(&text, "%s%s", text.size ? "," : "hist:keys=", field);
		if (*cast && add_modifier(&text, cast, err))
			return -1;
	}
	if (!text.size)
		return tc_fail(err, EINVAL, "a histogram needs a field that is not a COUNTER");
	tc_buf_add(&text, sums.data, sums.size);
	text.failed |= sums.failed;
	return add_trigger(commands, &query->events[TC_SQL_START], &text, err);
}

/* Appends " TYPE NAME;" in one of the few types that synthetic events know. */
static int declare(struct tc_buf *out, const struct tc_sql_column *column, struct tc_error *err)
{
	static const char *const known[] = { "char",	     "unsigned char", "int",
					     "unsigned int", "long",	      "unsigned long",
					     "bool",	     "pid_t",	      "gfp_t" };
	const struct tc_field *field = column->operands[0].declared;
	const char *type = *column->cast ? column->cast : column->operands[0].special_type;

	for (size_t i = 0; !type && i < TC_COUNT(known); i++)
		if (strcmp(field->type, known[i]) == 0)
			type = known[i];
	if (type)
		tc_buf_printf(out, " %s %s;", type, column->name);
	else if (field->kind == TC_FIELD_NUMBER)
		tc_buf_printf(out, " %c%u %s;", field->is_signed ? 's' : 'u', 8 * field->size,
			      column->name);
	else if (field->is_string && field->kind == TC_FIELD_ARRAY && field->size)
		tc_buf_printf(out, " char %s[%u];", column->name, field->size);
	else if (field->is_string)
		tc_buf_printf(out, " char %s[];", column->name);
	else
		return tc_fail(err, EINVAL, "a synthetic event cannot hold %s, which is %s",
			       field->name, field->type);
	return 0;
}

/* A field of the start event reaches the end event in a variable. */
static void add_operand(struct join *join, const struct tc_sql_field *field)
{
	const char *event = join->request->name;

	if (field->side == TC_SQL_END) {
		tc_buf_add_text(&join->triggers[TC_SQL_END], field->name);
		return;
	}
	join->start_variables++;
	tc_buf_printf(&join->triggers[TC_SQL_START], "%c__%s_%u=%s",
		      join->start_variables == 1 ? ':' : ',', event, join->start_variables,
		      field->name);
	tc_buf_printf(&join->triggers[TC_SQL_END], "$__%s_%u", event, join->start_variables);
}

static const struct tc_sql_column *column_named(const struct tc_sql_query *query, const char *name)
{
	for (size_t i = 0; i < query->columns.count; i++)
		if (strcmp(query->columns.items[i].name, name) == 0)
			return &query->columns.items[i];
	return NULL;
}

static int add_columns(struct join *join, const struct tc_sql_query *query, struct tc_error *err)
{
	struct tc_buf *end = &join->triggers[TC_SQL_END];
	const char *event = join->request->name;

	for (size_t i = 0; i < query->columns.count; i++) {
		const struct tc_sql_column *column = &query->columns.items[i];

		if (column_named(query, column->name) != column) {
			tc_error_set(err, EINVAL, "two columns are named '%s'", column->name);
			return tc_hint(err, "Give one of them another name with AS.");
		}
		if (declare(&join->definition, column, err))
			return -1;
		tc_buf_printf(&join->arguments, ",$__%s_%s", event, column->name);
		tc_buf_printf(end, "%c__%s_%s=", i ? ',' : ':', event, column->name);
		add_operand(join, &column->operands[0]);
		if (column->sign) {
			tc_buf_add_char(end, column->sign);
			add_operand(join, &column->operands[1]);
		}
	}
	return 0;
}

/* Appends what sets an action off: every match, or the request's variable. */
static void add_handler(struct join *join, const struct tc_sql_query *query)
{
	const struct tc_format *start = &query->events[TC_SQL_START].format;
	const struct tc_sql_request *request = join->request;
	struct tc_buf *end = &join->triggers[TC_SQL_END];

	if (request->variable)
		tc_buf_printf(end, ":on%s($__%s_%s)", request->on_change ? "change" : "max",
			      request->name, request->variable);
	else
		tc_buf_printf(end, ":onmatch(%s.%s)", start->system, start->name);
}

static int add_actions(struct join *join, const struct tc_sql_query *query, struct tc_error *err)
{
	const struct tc_sql_request *request = join->request;
	const struct tc_strings *saved = &request->saved_fields;
	struct tc_buf *end = &join->triggers[TC_SQL_END];

	if (request->variable && !column_named(query, request->variable)) {
		tc_error_set(err, EINVAL, "it has no variable '%s'", request->variable);
		return tc_hint(err, "-m and -c take the name of a column that is selected.");
	}
	if (request->trace) {
		add_handler(join, query);
		tc_buf_printf(end, ".trace(%s%s)", request->name, tc_buf_text(&join->arguments));
	}
	for (size_t i = 0; i < saved->count; i++) {
		struct tc_sql_field field;

		if (!tc_sql_field_of(query, TC_SQL_END, saved->items[i], &field))
			return tc_fail(err, EINVAL, "-S names '%s', which is no field of %s",
				       saved->items[i], query->events[TC_SQL_END].format.name);
		if (!i)
			add_handler(join, query);
		tc_buf_printf(end, "%s%s%s", i ? "," : ".save(", field.name,
			      i + 1 == saved->count ? ")" : "");
	}
	if (request->snapshot) {
		add_handler(join, query);
		tc_buf_add_text(end, ".snapshot()");
	}
	return tc_buf_check(&join->arguments, err);
}

static void free_join(struct join *join)
{
	tc_buf_free(&join->definition);
	tc_buf_free(&join->arguments);
	for (size_t side = 0; side < TC_SQL_SIDES; side++)
		tc_buf_free(&join->triggers[side]);
}

static int compile_join(const struct tc_sql_request *request, const struct tc_sql_query *query,
			struct tc_sql_commands *commands, struct tc_error *err)
{
	TC_AUTO(free_join) struct join join = { request };

	tc_buf_printf(&join.definition, "s:%s", request->name);
	for (size_t side = 0; side < TC_SQL_SIDES; side++)
		for (size_t i = 0; i < query->keys.count; i++)
			tc_buf_printf(&join.triggers[side], "%s%s", i ? "," : "hist:keys=",
				      query->keys.items[i].fields[side].name);
	if (add_columns(&join, query, err) || add_actions(&join, query, err) ||
	    add_command(commands, "dynamic_events", &join.definition, err))
		return -1;
	for (size_t side = 0; side < TC_SQL_SIDES; side++)
		if (add_trigger(commands, &query->events[side], &join.triggers[side], err))
			return -1;
	return 0;
}

int tc_sql_compile(const struct tc_sql_request *request, struct tc_sql_commands *commands,
		   struct tc_error *err)
{
	TC_AUTO(tc_sql_query_free) struct tc_sql_query query = { 0 };
	int result;

	if (!tc_sql_is_name(request->name))
		return tc_fail(err, EINVAL, "-n needs a name of letters, digits and _, not '%s'",
			       request->name);
	result = tc_sql_parse(&query, request->query, request->formats_dir, err);
	if (!result && !query.is_join && request->variable)
		return tc_fail(err, EINVAL, "-m and -c need a query that joins two events");
	commands->instance = query.is_join ? TC_TOP : request->instance;
	if (!result)
		result = query.is_join ? compile_join(request, &query, commands, err)
				       : compile_histogram(&query, commands, err);
	if (!result || err->code != EINVAL)
		return result;
	if (!*err->hint)
		tc_error_set_hint(err, "'man trace-cmd-sqlhist' gives the form of a query.");
	return tc_context(err, "bad query");
}

int tc_sql_execute(const struct tc_sql_commands *commands, struct tc_journal *journal,
		   struct tc_error *err)
{
	const char *instance = commands->instance;

	if ((*instance && tc_journal_create_instance(journal, instance, err) < 0) ||
	    tc_journal_save(journal, instance, "trace_clock", err))
		return -1;
	for (size_t i = 0; i < commands->texts.count; i++) {
		const char *text = commands->texts.items[i];
		TC_AUTO_BUF struct tc_buf undo = { 0 };

		if (tc_starts_with(text, "s:"))
			tc_buf_printf(&undo, "-:synthetic/%.*s", (int)strcspn(text + 2, " "),
				      text + 2);
		else
			tc_buf_printf(&undo, "!%s", text);
		if (tc_journal_append(journal, instance, commands->files.items[i], text,
				      tc_buf_text(&undo), err) == 0)
			continue;
		if (err->code == EEXIST)
			return tc_hint(err, "Choose another name with -n, or remove the old one "
					    "with 'trace-cmd reset'.");
		return -1;
	}
	return 0;
}
