/*
 * The DuckDB table function behind every relation. When a scan starts, DuckDB tells which columns
 * it needs, and only then is the trace read for them.
 */
#include "query/state.h"

#define TYPE_BIGINT 5

struct scan {
	const struct tc_extract *extract;
	size_t next_block;
	struct tc_buf bytes;
	size_t count;
	size_t columns[]; /* their indexes in the relation and, once loaded, places in the extract
			   */
};

static void free_scan(void *pointer)
{
	struct scan *scan = pointer;

	tc_buf_free(&scan->bytes);
	free(scan);
}

static void on_unknown_table(void *info, const char *name, void *context)
{
	struct tc_query *query = context;
	const struct tc_relation *relation = tc_relations_find(&query->relations, name);
	void *index;

	if (!relation)
		return;
	index = query->duckdb.create_int64((int64_t)relation->index);
	query->duckdb.replacement_scan_set_function_name(info, TC_SCAN_FUNCTION);
	query->duckdb.replacement_scan_add_parameter(info, index);
	query->duckdb.destroy_value(&index);
}

static void on_bind(void *info)
{
	struct tc_query *query = tc_duckdb_bind_context(info);
	const struct tc_duckdb *duckdb = &query->duckdb;
	void *parameter = duckdb->bind_get_parameter(info, 0);
	const uint64_t index = (uint64_t)duckdb->get_int64(parameter);
	struct tc_relation *relation =
		index < query->relations.all.count ? query->relations.all.items[index] : NULL;
	struct tc_error err;

	duckdb->destroy_value(&parameter);
	if (!relation || tc_relation_describe(&query->relations, relation, &err)) {
		duckdb->bind_set_error(info, relation ? err.message : "there is no such table");
		return;
	}
	for (size_t i = 0; i < relation->columns.count; i++)
		tc_duckdb_add_column(duckdb, info, relation->columns.items[i]);
	duckdb->bind_set_bind_data(info, relation, NULL);
}

static bool covers(const struct tc_extract *extract, const struct scan *scan)
{
	for (size_t i = 0; i < scan->count; i++)
		if (tc_extract_find(extract, scan->columns[i]) < 0)
			return false;
	return true;
}

static int load(struct tc_query *query, struct tc_relation *relation, struct scan *scan)
{
	for (size_t i = 0; !scan->extract && i < relation->extracts.count; i++)
		if (covers(relation->extracts.items[i], scan))
			scan->extract = relation->extracts.items[i];
	if (!scan->extract) {
		tc_log(query->options.log, TC_LOG_INFO, "reading %zu of the %zu columns of %s",
		       scan->count, relation->columns.count, relation->name);
		if (tc_relation_want(relation, scan->columns, scan->count, &query->scan_err) ||
		    tc_relations_load(&query->relations, &query->scan_err))
			return -1;
		scan->extract = tc_relation_latest(relation);
		/* A count of 0 must not pass for a measurement if the events were never recorded.
		 */
		if (!scan->extract->rows && relation->extracts.count == 1 &&
		    strcmp(relation->name, "lost") != 0)
			tc_warn(query->options.log,
				"%s is empty: no events for it were recorded or selected",
				relation->name);
	}
	for (size_t i = 0; i < scan->count; i++)
		scan->columns[i] = (size_t)tc_extract_find(scan->extract, scan->columns[i]);
	return 0;
}

static void on_init(void *info)
{
	struct tc_query *query = tc_duckdb_init_context(info);
	const struct tc_duckdb *duckdb = &query->duckdb;
	struct tc_relation *relation = duckdb->init_get_bind_data(info);
	const size_t count = (size_t)duckdb->init_get_column_count(info);
	struct scan *scan = calloc(1, sizeof(*scan) + count * sizeof(*scan->columns));

	if (!scan) {
		duckdb->init_set_error(info, "out of memory");
		return;
	}
	duckdb->init_set_init_data(info, scan, free_scan);
	/* To count rows, DuckDB may ask for a column that is none of ours. Those come last. */
	while (scan->count < count &&
	       duckdb->init_get_column_index(info, scan->count) < relation->columns.count) {
		scan->columns[scan->count] =
			(size_t)duckdb->init_get_column_index(info, scan->count);
		scan->count++;
	}
	pthread_mutex_lock(&query->lock);
	if (load(query, relation, scan))
		duckdb->init_set_error(info, query->scan_err.message);
	pthread_mutex_unlock(&query->lock);
}

static int fill_chunk(const struct tc_query *query, struct scan *scan, void *chunk,
		      struct tc_error *err)
{
	const struct tc_duckdb *duckdb = &query->duckdb;
	const struct tc_block *block;

	if (scan->next_block == scan->extract->blocks.count)
		return 0;
	block = &scan->extract->blocks.items[scan->next_block++];
	if (tc_block_read(block, query->relations.file.fd, &scan->bytes, err))
		return -1;
	for (size_t i = 0; i < scan->count; i++)
		if (tc_block_to_vector(scan->extract, scan->columns[i], &scan->bytes, duckdb,
				       duckdb->data_chunk_get_vector(chunk, i), err))
			return -1;
	duckdb->data_chunk_set_size(chunk, block->rows);
	return 0;
}

static void on_scan(void *info, void *chunk)
{
	const struct tc_query *query = tc_duckdb_scan_context(info);
	struct tc_error err;

	if (fill_chunk(query, query->duckdb.function_get_init_data(info), chunk, &err))
		query->duckdb.function_set_error(info, err.message);
}

int tc_query_add_relations(struct tc_query *query, struct tc_error *err)
{
	const struct tc_duckdb *duckdb = &query->duckdb;
	void *function, *type;
	int refused;

	if (duckdb->vector_size() < TC_BLOCK_ROWS)
		return tc_fail(err, EIO, "this build of DuckDB has vectors of fewer than %d rows",
			       TC_BLOCK_ROWS);
	if (tc_relations_start(&query->relations, query->options.selection, err))
		return -1;
	function = duckdb->create_table_function();
	type = duckdb->create_logical_type(TYPE_BIGINT);
	duckdb->table_function_set_name(function, TC_SCAN_FUNCTION);
	duckdb->table_function_add_parameter(function, type);
	duckdb->table_function_supports_projection_pushdown(function, true);
	duckdb->table_function_set_extra_info(function, query, NULL);
	duckdb->table_function_set_bind(function, on_bind);
	duckdb->table_function_set_init(function, on_init);
	duckdb->table_function_set_function(function, on_scan);
	refused = duckdb->register_table_function(query->connection, function);
	duckdb->destroy_table_function(&function);
	duckdb->destroy_logical_type(&type);
	duckdb->add_replacement_scan(query->database, on_unknown_table, query, NULL);
	return refused ? tc_fail(err, EIO, "DuckDB refused a table function") : 0;
}
