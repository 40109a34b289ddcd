#include "table/duckdb.h"

#include <dlfcn.h>
#include <malloc.h>

/* DuckDB holds a whole row group while it encodes it. */
#define CELLS_PER_GROUP 1000000
/* Times and addresses fill any dictionary, so the sooner it is given up, the better. */
#define MOST_DICTIONARY_ENTRIES 4096

static int explain_absence(struct tc_error *err)
{
	tc_error_set(err, ENOENT, "SQL and Parquet need DuckDB's library, 1.4 or later: %s",
		     dlerror());
	return tc_hint(err,
		       "Run 'make duckdb' and 'make install' in trace-cmd's source, or install "
		       "libduckdb, or set TRACE_CMD_DUCKDB to the path of libduckdb.so.");
}

static void *open_library(void)
{
	/* The copy that is installed beside our library, Debian's, and any other. */
	static const char *const usual[] = { "$ORIGIN/trace-cmd-duckdb/libduckdb.so",
					     "libduckdb.so.2.0", "libduckdb.so" };
	const char *chosen = secure_getenv("TRACE_CMD_DUCKDB");
	void *library = NULL;

	if (chosen && *chosen)
		return dlopen(chosen, RTLD_LAZY | RTLD_GLOBAL);
	for (size_t i = 0; !library && i < TC_COUNT(usual); i++)
		library = dlopen(usual[i], RTLD_LAZY | RTLD_GLOBAL);
	return library;
}

#define FIND(result, name, ...)                                                                    \
	if (!(duckdb->name = dlsym(RTLD_DEFAULT, "duckdb_" #name)))                                \
		return explain_absence(err);

int tc_duckdb_preload(struct tc_error *err)
{
	/* DuckDB frees and takes again megabytes for each row group, each time with page faults. */
	mallopt(M_MMAP_THRESHOLD, 32 * TC_MIB);
	mallopt(M_TRIM_THRESHOLD, 64 * TC_MIB);
	return open_library() ? 0 : explain_absence(err);
}

int tc_duckdb_load(struct tc_duckdb *duckdb, struct tc_error *err)
{
	if (tc_duckdb_preload(err))
		return -1;
	TC_DUCKDB_CALLS(FIND)
	return 0;
}

void tc_sql_quote(struct tc_buf *sql, char quote, const char *text)
{
	tc_buf_add_char(sql, quote);
	for (; *text; text++)
		tc_buf_fill(sql, *text, *text == quote ? 2 : 1);
	tc_buf_add_char(sql, quote);
}

void tc_sql_to_parquet(struct tc_buf *sql, const char *folder, const char *table, size_t columns,
		       bool is_cut_short)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };

	/* With ./ before it, DuckDB takes no folder's name for a URL or for the home folder. */
	tc_buf_printf(&path, "%s%s/%s.parquet", *folder == '/' ? "" : "./", folder, table);
	tc_buf_add_text(sql, " TO ");
	tc_sql_quote(sql, '\'', tc_buf_text(&path));
	tc_buf_printf(sql,
		      " (FORMAT parquet, ROW_GROUP_SIZE %zu, DICTIONARY_SIZE_LIMIT %d, "
		      "WRITE_BLOOM_FILTER false%s)",
		      CELLS_PER_GROUP / columns, MOST_DICTIONARY_ENTRIES,
		      is_cut_short ? ", KV_METADATA {cut_short: 'true'}" : "");
	sql->failed |= path.failed;
}

void tc_duckdb_add_column(const struct tc_duckdb *duckdb, void *info, struct tc_column_type column)
{
	const int integers = column.is_signed ? TC_DUCKDB_INT8 : TC_DUCKDB_UINT8;
	void *element =
		duckdb->create_logical_type(column.is_boolean ? TC_DUCKDB_BOOLEAN
					    : column.size ? integers + __builtin_ctz(column.size)
							  : TC_DUCKDB_VARCHAR);
	void *list = column.is_list ? duckdb->create_list_type(element) : NULL;

	duckdb->bind_add_result_column(info, column.name, list ? list : element);
	duckdb->destroy_logical_type(&list);
	duckdb->destroy_logical_type(&element);
}

int tc_duckdb_run(const struct tc_duckdb *duckdb, void *connection, const struct tc_buf *sql,
		  struct tc_error *err)
{
	struct tc_duckdb_result result;
	int status = 0;

	if (tc_buf_check(sql, err))
		return -1;
	if (duckdb->query(connection, tc_buf_text(sql), &result)) {
		const char *why = duckdb->result_error(&result);

		status = tc_fail(err, EIO, "%.*s", (int)strcspn(why, "\n"), why);
	}
	duckdb->destroy_result(&result);
	return status;
}

/* A callback has no way to our table of calls until it has its context, so these go by name. */
static void *context_by(const char *name, void *info)
{
	void *(*get)(void *) = dlsym(RTLD_DEFAULT, name);

	return get(info);
}

void *tc_duckdb_bind_context(void *info)
{
	return context_by("duckdb_bind_get_extra_info", info);
}

void *tc_duckdb_init_context(void *info)
{
	return context_by("duckdb_init_get_extra_info", info);
}

void *tc_duckdb_scan_context(void *info)
{
	return context_by("duckdb_function_get_extra_info", info);
}
