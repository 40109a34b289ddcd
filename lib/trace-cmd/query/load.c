/* The passes over a trace that fill the wanted extracts. */
#include "query/model_tables.h"

/* With many kinds of event, their unfinished blocks are written after so many rows. */
#define MOST_PENDING_ROWS 131072

/* Where one format's events go. */
struct route {
	struct tc_extract *extract;
	ssize_t sources[]; /* for each of its columns, that of the format's table, or -1 */
};

struct event_pass {
	struct tc_relations *relations;
	struct tc_selection *selection;
	struct tc_map routes; /* by format */
	struct tc_buf text;
	size_t pending;
};

static void free_event_pass(struct event_pass *pass)
{
	tc_selection_free(pass->selection);
	tc_map_free(&pass->routes, free);
	tc_buf_free(&pass->text);
}

static bool add_routes(struct event_pass *pass, const struct tc_relation *relation)
{
	struct tc_extract *extract = relation->wanted;

	for (size_t p = 0; extract && p < relation->parts.count; p++) {
		const struct tc_relation_part *part = &relation->parts.items[p];
		struct route *route =
			tc_map_obtain(&pass->routes, (uintptr_t)part->format,
				      sizeof(*route) + extract->columns.count * sizeof(ssize_t));

		if (!route)
			return false;
		route->extract = extract;
		for (size_t i = 0; i < extract->columns.count; i++)
			route->sources[i] = (intptr_t)tc_map_get(&part->columns,
								 extract->columns.items[i].index) -
					    1;
	}
	return true;
}

static bool is_routed(void *context, const struct tc_format *format)
{
	const struct event_pass *pass = context;

	return tc_map_get(&pass->routes,
			  (uintptr_t)(format ? format : &pass->relations->tables.unknown));
}

static inline void add_cell(struct event_pass *pass, struct tc_extract *extract,
			    struct tc_extract_column *column, const struct tc_row *row,
			    size_t source)
{
	const struct tc_field *field;

	if (!column->type.size) {
		tc_extract_text(extract, column, tc_row_string(row, source, &pass->text));
	} else if (source < TC_COMMON_COLUMNS) {
		tc_extract_number(column, tc_row_number(row, (enum tc_common_column)source));
	} else {
		field = &row->table->columns.items[source - TC_COMMON_COLUMNS].field;
		if (column->type.is_list)
			tc_extract_list(column, field, tc_field_bytes(field, row->data, row->size));
		else
			tc_extract_number(column, tc_field_number(field, row->data, row->size));
	}
}

static void release_all(const struct tc_relations *relations)
{
	for (size_t i = 0; i < relations->all.count; i++)
		if (relations->all.items[i]->wanted)
			tc_extract_release(relations->all.items[i]->wanted);
}

static void add_event(struct event_pass *pass, const struct tc_event *event)
{
	struct tc_tables *tables = &pass->relations->tables;
	const struct route *route =
		tc_map_get(&pass->routes, (uintptr_t)tc_tables_format(tables, event));
	struct tc_extract *extract;
	struct tc_row row;

	if (!route || !tc_tables_row(tables, event, &row))
		return;
	extract = route->extract;
	for (size_t i = 0; i < extract->columns.count; i++) {
		if (TC_UNLIKELY(route->sources[i] < 0))
			tc_extract_null(extract, &extract->columns.items[i]);
		else
			add_cell(pass, extract, &extract->columns.items[i], &row,
				 (size_t)route->sources[i]);
	}
	tc_extract_end_row(extract);
	if (TC_UNLIKELY(++pass->pending == MOST_PENDING_ROWS)) {
		pass->pending = 0;
		if (pass->routes.count > MOST_PENDING_ROWS / TC_BLOCK_ROWS)
			release_all(pass->relations);
	}
}

static int load_events(struct tc_relations *relations, const struct tc_extract_writer *writer,
		       struct tc_error *err)
{
	TC_AUTO(free_event_pass) struct event_pass pass = { relations };
	const struct tc_event *event;

	for (size_t i = TC_MODEL_TABLES; i < relations->all.count; i++)
		if (!add_routes(&pass, relations->all.items[i]))
			return tc_fail_memory(err);
	if (!pass.routes.count)
		return 0;
	tc_stream_rewind(relations->stream);
	pass.selection = tc_selection_new(relations->stream, relations->criteria, err);
	if (!pass.selection)
		return -1;
	tc_selection_prefer_kinds(pass.selection, is_routed, &pass);
	while (!writer->failed && (event = tc_selection_next(pass.selection)))
		add_event(&pass, event);
	return tc_buf_check(&pass.text, err) ? -1 : tc_tables_check(&relations->tables, err);
}

static int load_model(struct tc_relations *relations, struct tc_error *err)
{
	struct tc_extract *extracts[TC_MODEL_TABLES];
	struct tc_selection *selection;
	bool any = false;
	int result;

	for (size_t i = 0; i < TC_MODEL_TABLES; i++)
		any |= (extracts[i] = relations->all.items[i]->wanted) != NULL;
	if (!any)
		return 0;
	tc_stream_rewind(relations->stream);
	selection = tc_selection_new(relations->stream, relations->criteria, err);
	result = selection ? tc_model_tables_fill(selection, extracts, err) : -1;
	tc_selection_free(selection);
	return result;
}

int tc_relations_load(struct tc_relations *relations, struct tc_error *err)
{
	struct tc_extract_writer writer = { &relations->file };
	int result;

	for (size_t i = 0; i < relations->all.count; i++)
		if (relations->all.items[i]->wanted)
			relations->all.items[i]->wanted->writer = &writer;
	result = load_events(relations, &writer, err) || load_model(relations, err) ? -1 : 0;
	release_all(relations);
	if (!result && writer.failed) {
		*err = writer.err;
		result = -1;
	}
	for (size_t i = 0; i < relations->all.count; i++) {
		struct tc_relation *relation = relations->all.items[i];
		struct tc_extract *extract = TC_TAKE(relation->wanted), **slot = NULL;

		if (extract && !result && !(slot = TC_PUSH(&relation->extracts)))
			result = tc_fail_memory(err);
		if (slot)
			(*slot = extract)->writer = NULL;
		else
			tc_extract_free(extract);
	}
	tc_buf_free(&writer.block);
	tc_buf_free(&writer.cleaned);
	return result;
}

int tc_relations_load_all(struct tc_relations *relations, bool with_columns, struct tc_error *err)
{
	for (size_t i = 0; i < relations->all.count; i++) {
		struct tc_relation *relation = relations->all.items[i];

		if (tc_relation_describe(relations, relation, err) ||
		    tc_relation_want(relation, NULL, with_columns ? relation->columns.count : 0,
				     err))
			return -1;
	}
	return tc_relations_load(relations, err);
}
