/* The tables of a dataset, or of one Parquet export, as views. */
#include <ctype.h>
#include <glob.h>
#include <inttypes.h>

#include "query/state.h"

#define ENDING ".parquet"

void tc_add_literal_path(struct tc_buf *out, const char *path)
{
	tc_buf_add_text(out, *path == '/' ? "" : "./");
	for (; *path; path++)
		tc_buf_printf(out, strchr("*?[", *path) ? "[%c]" : "%c", *path);
}

static int find_tables(struct tc_query *query, const char *partitions, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf pattern = { 0 };
	TC_AUTO(globfree) glob_t found = { 0 };

	query->pattern.size = 0;
	tc_add_literal_path(&query->pattern, query->options.folder);
	tc_buf_printf(&query->pattern, "/%s", partitions);
	tc_buf_printf(&pattern, "%s*" ENDING, tc_buf_text(&query->pattern));
	if (pattern.failed || query->pattern.failed)
		return tc_fail_memory(err);
	/* An answer from only the runs that can be read would pass for one from all. */
	switch (glob(tc_buf_text(&pattern), GLOB_ERR | GLOB_NOESCAPE | GLOB_NOSORT, NULL, &found)) {
	case GLOB_ABORTED:
		return tc_fail_errno(err, "cannot read all of %s", query->options.folder);
	case GLOB_NOSPACE:
		return tc_fail_memory(err);
	default:
		break;
	}
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *name = strrchr(found.gl_pathv[i], '/') + 1;

		name[strlen(name) - strlen(ENDING)] = '\0';
		if (tc_strings_add(&query->files, name, err))
			return -1;
	}
	tc_strings_sort_unique(&query->files);
	return 0;
}

static int warn_of_losses(struct tc_query *query, struct tc_error *err)
{
	static const char sql[] =
		"SELECT count(DISTINCT run) FROM traces WHERE lost > 0 OR lost_more OR cut_short";
	const struct tc_duckdb *duckdb = &query->duckdb;
	struct tc_duckdb_result result;
	void *chunk;
	int64_t runs;

	if (tc_query_add_views(query, sql, err))
		return -1;
	chunk = duckdb->query(query->connection, sql, &result) ? NULL : duckdb->fetch_chunk(result);
	runs = chunk ? *(int64_t *)duckdb->vector_get_data(duckdb->data_chunk_get_vector(chunk, 0))
		     : 0;
	if (runs)
		tc_warn(query->options.log,
			"%" PRId64
			" of the runs lost events or were cut short: see the table traces",
			runs);
	duckdb->destroy_data_chunk(&chunk);
	duckdb->destroy_result(&result);
	return 0;
}

int tc_query_open_folder(struct tc_query *query, struct tc_error *err)
{
	/* The second is the folder of one host. */
	if (find_tables(query, "host=*/run=*/", err) ||
	    (!query->files.count && find_tables(query, "run=*/", err)))
		return -1;
	query->is_dataset = query->files.count;
	if (query->is_dataset)
		return warn_of_losses(query, err);
	if (find_tables(query, "", err))
		return -1;
	if (query->files.count)
		return 0;
	tc_error_set(err, ENOENT, "the folder %s holds no Parquet tables", query->options.folder);
	return tc_hint(err, "Name a trace, or the folder that export --dataset or export --format "
			    "parquet made.");
}

static bool is_word_part(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; *word && (at = strcasestr(at, word)); at++)
		if ((at == text || !is_word_part(at[-1])) && !is_word_part(at[strlen(word)]))
			return true;
	return false;
}

static int add_view(struct tc_query *query, const char *name, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf sql = { 0 }, files = { 0 };

	tc_buf_printf(&files, "%s%s" ENDING, tc_buf_text(&query->pattern), name);
	tc_buf_add_text(&sql, "CREATE VIEW IF NOT EXISTS ");
	tc_sql_quote(&sql, '"', name);
	tc_buf_add_text(&sql, " AS FROM read_parquet(");
	tc_sql_quote(&sql, '\'', tc_buf_text(&files));
	tc_buf_add_text(&sql, query->is_dataset ? ", union_by_name = true, hive_partitioning = "
						  "true, hive_types_autocast = false)"
						: ", hive_partitioning = false)");
	sql.failed |= files.failed;
	if (tc_duckdb_run(&query->duckdb, query->connection, &sql, err))
		return tc_context(err, "cannot read the table %s", name);
	return tc_strings_add(&query->views, name, err);
}

/* Making a view reads the end of each of its files, which is too slow to do for every table. */
int tc_query_add_views(struct tc_query *query, const char *sql, struct tc_error *err)
{
	for (size_t i = 0; i < query->files.count; i++) {
		const char *name = query->files.items[i];

		if (has_word(sql, name) && !tc_strings_contain(&query->views, name) &&
		    add_view(query, name, err))
			return -1;
	}
	return 0;
}
