/* Lists the tables with their sizes and columns, as the result of a query. */
#include <inttypes.h>

#include "query/model_tables.h"
#include "query/state.h"

static void add_name(struct tc_buf *sql, const char *name)
{
	const char *about = "an event";

	for (enum tc_model_table i = 0; i < TC_MODEL_TABLES; i++)
		if (strcmp(name, tc_model_table_info(i)->name) == 0)
			about = tc_model_table_info(i)->about;
	tc_buf_add_text(sql, sql->size ? ", (" : "(");
	tc_sql_quote(sql, '\'', name);
	tc_buf_add_char(sql, ',');
	tc_sql_quote(sql, '\'', strcmp(name, "lost") == 0 ? "a loss of events" : about);
}

static void add_type(struct tc_buf *sql, struct tc_column_type type)
{
	static const char *const integers[] = { "TINYINT", "SMALLINT", "INTEGER", "BIGINT" };

	if (type.is_boolean || !type.size)
		tc_buf_add_text(sql, type.size ? "BOOLEAN" : "VARCHAR");
	else
		tc_buf_printf(sql, "%s%s%s", type.is_signed ? "" : "U",
			      integers[__builtin_ctz(type.size)], type.is_list ? "[]" : "");
}

static int add_relations(struct tc_relations *relations, struct tc_buf *sql, struct tc_error *err)
{
	if (tc_relations_load_all(relations, false, err))
		return -1;
	for (size_t i = 0; i < relations->all.count; i++) {
		const struct tc_relation *relation = relations->all.items[i];
		const uint64_t rows = tc_relation_latest(relation)->rows;

		if (!rows && i >= TC_MODEL_TABLES)
			continue;
		add_name(sql, relation->name);
		tc_buf_printf(sql, ", %" PRIu64 ", '", rows);
		for (size_t c = 0; c < relation->columns.count; c++) {
			tc_buf_printf(sql, "%s%s ", c ? ", " : "", relation->columns.items[c].name);
			add_type(sql, relation->columns.items[c]);
		}
		tc_buf_add_text(sql, "')");
	}
	return 0;
}

static void add_files(const struct tc_strings *files, struct tc_buf *sql)
{
	for (size_t i = 0; i < files->count; i++) {
		add_name(sql, files->items[i]);
		tc_buf_add_text(sql, ", (SELECT count(*) FROM ");
		tc_sql_quote(sql, '"', files->items[i]);
		tc_buf_add_text(sql, "), (SELECT string_agg(column_name || ' ' || column_type, ', "
				     "') FROM (DESCRIBE FROM ");
		tc_sql_quote(sql, '"', files->items[i]);
		tc_buf_add_text(sql, ")))");
	}
}

int tc_query_describe(struct tc_query *query, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf rows = { 0 }, sql = { 0 };

	add_files(&query->files, &rows);
	if (!query->options.folder && add_relations(&query->relations, &rows, err))
		return -1;
	tc_buf_printf(&sql,
		      "SELECT name AS \"table\", size AS \"rows\", about AS \"a row is\", fields "
		      "AS \"columns\" "
		      "FROM (VALUES %s) list(name, about, size, fields) ORDER BY about = 'an "
		      "event', name",
		      tc_buf_text(&rows));
	return rows.failed || sql.failed ? tc_fail_memory(err)
					 : tc_query_run(query, tc_buf_text(&sql), err);
}
