#include "table/duckdb.h"

#include <dlfcn.h>

static int explain_absence(struct tc_error *err)
{
	tc_error_set(err, ENOENT, "Parquet needs DuckDB's library: %s", dlerror());
	return tc_hint(err, "Install it, for example conda-forge's libduckdb, and set "
			    "TRACE_CMD_DUCKDB to the path of libduckdb.so if it is not found.");
}

int tc_duckdb_load(struct tc_duckdb *duckdb, struct tc_error *err)
{
	const char *path = secure_getenv("TRACE_CMD_DUCKDB");
	void *library = dlopen(path ? path : "libduckdb.so", RTLD_LAZY | RTLD_GLOBAL);

	if (!library)
		return explain_absence(err);
#define CALL(result, name, ...)                                                                    \
	duckdb->name = dlsym(library, "duckdb_" #name);                                            \
	if (!duckdb->name)                                                                         \
		return explain_absence(err);
	TC_DUCKDB_CALLS(CALL)
#undef CALL
	return 0;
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

void *tc_duckdb_scan_context(void *info)
{
	return context_by("duckdb_function_get_extra_info", info);
}
