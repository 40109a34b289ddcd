#include "query/relations.h"

#include "base/hash.h"
#include "query/model_tables.h"

static struct tc_relation *add_relation(struct tc_relations *relations, const char *name)
{
	struct tc_relation *relation = calloc(1, sizeof(*relation)), **slot = NULL;

	if (relation && (relation->name = tc_name_set_add(&relations->names, name, "")))
		slot = TC_PUSH(&relations->all);
	if (!slot) {
		free(relation);
		return NULL;
	}
	relation->index = relations->all.count - 1;
	return *slot = relation;
}

/* The same event in several traces makes one relation. */
static bool add_part(struct tc_relations *relations, struct tc_map *by_event,
		     const struct tc_format *format, struct tc_catalog *catalog)
{
	const uint64_t key = tc_hash(tc_hash(0, format->system, strlen(format->system)),
				     format->name, strlen(format->name));
	struct tc_relation *relation = tc_map_get(by_event, key);
	struct tc_relation_part *part;

	if (!relation && (!(relation = add_relation(relations, format->name)) ||
			  !tc_map_put(by_event, key, relation)))
		return false;
	part = TC_PUSH(&relation->parts);
	if (part)
		*part = (struct tc_relation_part){ format, catalog, .relation = relation };
	return part != NULL;
}

static bool add_relations(struct tc_relations *relations, struct tc_map *by_event)
{
	for (enum tc_model_table i = 0; i < TC_MODEL_TABLES; i++)
		if (!add_relation(relations, tc_model_table_info(i)->name))
			return false;
	if (!add_part(relations, by_event, &relations->tables.lost, NULL) ||
	    !add_part(relations, by_event, &relations->tables.unknown, NULL))
		return false;
	for (size_t t = 0; t < tc_stream_trace_count(relations->stream); t++) {
		struct tc_catalog *catalog = tc_stream_trace(relations->stream, t)->catalog;

		for (size_t i = 0; i < catalog->format_count; i++)
			if (!add_part(relations, by_event, &catalog->formats[i], catalog))
				return false;
	}
	return true;
}

int tc_relations_start(struct tc_relations *relations, struct tc_selection *selection,
		       struct tc_error *err)
{
	struct tc_map by_event = { 0 };
	bool added;

	relations->stream = tc_selection_stream(selection);
	relations->criteria = tc_selection_criteria(selection);
	relations->file.fd = -1;
	if (tc_tables_start(&relations->tables, selection, err))
		return -1;
	added = add_relations(relations, &by_event);
	tc_map_free(&by_event, NULL);
	return added ? 0 : tc_fail_memory(err);
}

static void free_relation(struct tc_relation *relation)
{
	for (size_t i = 0; i < relation->parts.count; i++)
		tc_map_free(&relation->parts.items[i].columns, NULL);
	for (size_t i = 0; i < relation->extracts.count; i++)
		tc_extract_free(relation->extracts.items[i]);
	tc_extract_free(relation->wanted);
	tc_name_set_free(&relation->column_names);
	free(relation->parts.items);
	free(relation->columns.items);
	free(relation->extracts.items);
	free(relation);
}

void tc_relations_free(struct tc_relations *relations)
{
	if (!relations->stream)
		return;
	for (size_t i = 0; i < relations->all.count; i++)
		free_relation(relations->all.items[i]);
	free(relations->all.items);
	tc_name_set_free(&relations->names);
	tc_tables_free(&relations->tables);
	tc_scratch_close(&relations->file);
}

struct tc_relation *tc_relations_find(const struct tc_relations *relations, const char *name)
{
	for (size_t i = 0; i < relations->all.count; i++)
		if (strcasecmp(relations->all.items[i]->name, name) == 0)
			return relations->all.items[i];
	return NULL;
}

/* Makes TYPE hold every value of OTHER too, if any type can. */
static bool widen(struct tc_column_type *type, struct tc_column_type other)
{
	if (!type->size != !other.size || type->is_list != other.is_list)
		return false;
	if (type->is_signed == other.is_signed) {
		type->size = TC_MAX(type->size, other.size);
		return true;
	}
	if ((type->is_signed ? other.size : type->size) == sizeof(uint64_t))
		return false;
	type->size = sizeof(int64_t);
	type->is_signed = true;
	return true;
}

/* The index of the column that takes TYPE, which is added unless one of the first SHARED does. */
static ssize_t place_column(struct tc_relation *relation, size_t shared, struct tc_column_type type)
{
	struct tc_column_type *column;

	for (size_t i = 0; i < shared; i++)
		if (strcmp(relation->columns.items[i].name, type.name) == 0 &&
		    widen(&relation->columns.items[i], type))
			return (ssize_t)i;
	type.name = tc_name_set_add(&relation->column_names, type.name, "");
	if (!type.name || !(column = TC_PUSH(&relation->columns)))
		return -1;
	*column = type;
	return column - relation->columns.items;
}

static bool describe_part(struct tc_relations *relations, struct tc_relation_part *part)
{
	const struct tc_table *table =
		tc_tables_obtain(&relations->tables, part->format, part->catalog);
	const size_t shared = part->relation->columns.count;

	for (size_t i = 0; table && i < TC_COMMON_COLUMNS + table->columns.count; i++) {
		const ssize_t index =
			place_column(part->relation, shared, tc_table_column(table, i));

		if (index < 0 || !tc_map_put(&part->columns, (uint64_t)index, (void *)(i + 1)))
			return false;
	}
	return table != NULL;
}

int tc_relation_describe(struct tc_relations *relations, struct tc_relation *relation,
			 struct tc_error *err)
{
	bool described = true;

	if (relation->columns.count)
		return 0;
	if (relation->index < TC_MODEL_TABLES)
		for (const struct tc_column_type *column =
			     tc_model_table_info((enum tc_model_table)relation->index)->columns;
		     described && column->name; column++)
			described = place_column(relation, 0, *column) >= 0;
	for (size_t i = 0; described && i < relation->parts.count; i++)
		described = describe_part(relations, &relation->parts.items[i]);
	if (described)
		return 0;
	relation->columns.count = 0;
	return tc_fail_memory(err);
}

int tc_relation_want(struct tc_relation *relation, const size_t *columns, size_t count,
		     struct tc_error *err)
{
	struct tc_extract *extract = tc_allocate(sizeof(*extract), err);

	for (size_t i = 0; extract && i < count; i++) {
		struct tc_extract_column *column = TC_PUSH(&extract->columns);

		if (!column) {
			tc_extract_free(extract);
			return tc_fail_memory(err);
		}
		column->index = columns ? columns[i] : i;
		column->type = relation->columns.items[column->index];
	}
	tc_extract_free(relation->wanted);
	relation->wanted = extract;
	return extract ? 0 : -1;
}
