/*
 * The part of DuckDB's stable C interface that we use. It is declared here and
 * loaded on demand, so that neither the build nor any other command depends on the library.
 */
#pragma once

#include "base/buf.h"

/* Every other object of DuckDB's is an opaque pointer. */
struct tc_duckdb_result {
	uint64_t counts[3];
	void *pointers[3];
};

/* A longer one is made by the library. */
struct tc_duckdb_string {
	uint32_t size;
	char short_text[12];
};

struct tc_duckdb_list {
	uint64_t offset, length;
};

enum {
	TC_DUCKDB_INT8 = 2,  /* then 16, 32 and 64 bits */
	TC_DUCKDB_UINT8 = 6, /* likewise */
	TC_DUCKDB_VARCHAR = 17,
};

/* Those that return an int give 0 on success. */
#define TC_DUCKDB_CALLS(CALL)                                                                      \
	CALL(int, open, const char *path, void **database)                                         \
	CALL(void, close, void **database)                                                         \
	CALL(int, connect, void *database, void **connection)                                      \
	CALL(void, disconnect, void **connection)                                                  \
	CALL(int, query, void *connection, const char *sql, struct tc_duckdb_result *result)       \
	CALL(const char *, result_error, struct tc_duckdb_result *result)                          \
	CALL(void, destroy_result, struct tc_duckdb_result *result)                                \
	CALL(void *, create_logical_type, int type)                                                \
	CALL(void *, create_list_type, void *element)                                              \
	CALL(void, destroy_logical_type, void **type)                                              \
	CALL(void *, create_table_function, void)                                                  \
	CALL(void, destroy_table_function, void **function)                                        \
	CALL(void, table_function_set_name, void *function, const char *name)                      \
	CALL(void, table_function_set_extra_info, void *function, void *data, void (*)(void *))    \
	CALL(void, table_function_set_bind, void *function, void (*)(void *info))                  \
	CALL(void, table_function_set_init, void *function, void (*)(void *info))                  \
	CALL(void, table_function_set_function, void *function, void (*)(void *info, void *chunk)) \
	CALL(int, register_table_function, void *connection, void *function)                       \
	CALL(void, bind_add_result_column, void *info, const char *name, void *type)               \
	CALL(void, function_set_error, void *info, const char *message)                            \
	CALL(uint64_t, vector_size, void)                                                          \
	CALL(void *, data_chunk_get_vector, void *chunk, uint64_t column)                          \
	CALL(void, data_chunk_set_size, void *chunk, uint64_t rows)                                \
	CALL(void *, vector_get_data, void *vector)                                                \
	CALL(void, vector_assign_string_element_len, void *vector, uint64_t row, const char *text, \
	     uint64_t size)                                                                        \
	CALL(void *, list_vector_get_child, void *vector)                                          \
	CALL(int, list_vector_reserve, void *vector, uint64_t elements)                            \
	CALL(int, list_vector_set_size, void *vector, uint64_t elements)

struct tc_duckdb {
#define CALL(result, name, ...)                                                                    \
	result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
	TC_DUCKDB_CALLS(CALL)
#undef CALL
};

/* The library stays loaded: it has threads and destructors of its own. */
int tc_duckdb_load(struct tc_duckdb *duckdb, struct tc_error *err);
int tc_duckdb_run(const struct tc_duckdb *duckdb, void *connection, const struct tc_buf *sql,
		  struct tc_error *err);

/* A table function's extra info, from the INFO of its bind and scan callbacks. */
void *tc_duckdb_bind_context(void *info);
void *tc_duckdb_scan_context(void *info);
