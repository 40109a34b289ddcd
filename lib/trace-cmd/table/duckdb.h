/*
 * The part of DuckDB's stable C interface that we use. It is declared here and
 * loaded on demand, so that neither the build nor any other command depends on the library.
 */
#pragma once

#include "table/tables.h"

/* Every other object of DuckDB's is an opaque pointer. */
struct tc_duckdb_result {
	uint64_t counts[3];
	void *pointers[3];
};

/* A longer one is made by the library. */
struct tc_duckdb_string {
	uint32_t size;
	union {
		char short_text[12];
		struct __attribute__((packed)) {
			char prefix[4];
			const char *text;
		};
	};
};

struct tc_duckdb_list {
	uint64_t offset, length;
};

enum {
	TC_DUCKDB_BOOLEAN = 1,
	TC_DUCKDB_INT8 = 2,  /* then 16, 32 and 64 bits */
	TC_DUCKDB_UINT8 = 6, /* likewise */
	TC_DUCKDB_VARCHAR = 17,
};

/* Those that return an int give 0 on success. The newest came with DuckDB 1.4. */
#define TC_DUCKDB_CALLS(CALL)                                                                      \
	CALL(int, open, const char *path, void **database)                                         \
	CALL(void, close, void **database)                                                         \
	CALL(int, connect, void *database, void **connection)                                      \
	CALL(void, interrupt, void *connection)                                                    \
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
	CALL(int, list_vector_set_size, void *vector, uint64_t elements)                           \
	CALL(uint64_t, extract_statements, void *connection, const char *sql, void **statements)   \
	CALL(const char *, extract_statements_error, void *statements)                             \
	CALL(void, destroy_extracted, void **statements)                                           \
	CALL(int, prepare_extracted_statement, void *connection, void *statements, uint64_t index, \
	     void **prepared)                                                                      \
	CALL(const char *, prepare_error, void *prepared)                                          \
	CALL(void, destroy_prepare, void **prepared)                                               \
	CALL(int, prepared_statement_type, void *prepared)                                         \
	CALL(uint64_t, prepared_statement_column_count, void *prepared)                            \
	CALL(char *, prepared_statement_column_name, void *prepared, uint64_t column)              \
	CALL(int, prepared_statement_column_type, void *prepared, uint64_t column)                 \
	CALL(int, execute_prepared, void *prepared, struct tc_duckdb_result *result)               \
	CALL(int, execute_prepared_streaming, void *prepared, struct tc_duckdb_result *result)     \
	CALL(int, result_return_type, struct tc_duckdb_result result)                              \
	CALL(uint64_t, column_count, struct tc_duckdb_result *result)                              \
	CALL(const char *, column_name, struct tc_duckdb_result *result, uint64_t column)          \
	CALL(int, column_type, struct tc_duckdb_result *result, uint64_t column)                   \
	CALL(void *, fetch_chunk, struct tc_duckdb_result result)                                  \
	CALL(uint64_t, data_chunk_get_size, void *chunk)                                           \
	CALL(void, destroy_data_chunk, void **chunk)                                               \
	CALL(void, vector_ensure_validity_writable, void *vector)                                  \
	CALL(uint64_t *, vector_get_validity, void *vector)                                        \
	CALL(void, free, void *memory)                                                             \
	CALL(void, add_replacement_scan, void *database,                                           \
	     void (*)(void *info, const char *name, void *data), void *data, void (*)(void *))     \
	CALL(void, replacement_scan_set_function_name, void *info, const char *name)               \
	CALL(void, replacement_scan_add_parameter, void *info, void *value)                        \
	CALL(void *, create_int64, int64_t number)                                                 \
	CALL(int64_t, get_int64, void *value)                                                      \
	CALL(void, destroy_value, void **value)                                                    \
	CALL(void, table_function_add_parameter, void *function, void *type)                       \
	CALL(void, table_function_supports_projection_pushdown, void *function, bool supports)     \
	CALL(void *, bind_get_parameter, void *info, uint64_t index)                               \
	CALL(void, bind_set_bind_data, void *info, void *data, void (*)(void *))                   \
	CALL(void, bind_set_error, void *info, const char *message)                                \
	CALL(void *, init_get_bind_data, void *info)                                               \
	CALL(uint64_t, init_get_column_count, void *info)                                          \
	CALL(uint64_t, init_get_column_index, void *info, uint64_t index)                          \
	CALL(void, init_set_init_data, void *info, void *data, void (*)(void *))                   \
	CALL(void, init_set_error, void *info, const char *message)                                \
	CALL(void *, function_get_init_data, void *info)

struct tc_duckdb {
#define CALL(result, name, ...)                                                                    \
	result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
	TC_DUCKDB_CALLS(CALL)
#undef CALL
};

/*
 * Call it before inputs are opened. DuckDB may bring a newer C++ library than the system's, and
 * cannot once libarchive has loaded that one.
 */
int tc_duckdb_preload(struct tc_error *err);
/* The library stays loaded: it has threads and destructors of its own. */
int tc_duckdb_load(struct tc_duckdb *duckdb, struct tc_error *err);
int tc_duckdb_run(const struct tc_duckdb *duckdb, void *connection, const struct tc_buf *sql,
		  struct tc_error *err);

/* Appends TEXT as an SQL string or, with the quote ", as a name. */
void tc_sql_quote(struct tc_buf *sql, char quote, const char *text);

/* Appends the end of a COPY to FOLDER/TABLE.parquet. */
void tc_sql_to_parquet(struct tc_buf *sql, const char *folder, const char *table, size_t columns,
		       bool is_cut_short);

/* In a table function's bind callback: adds a column to its result. */
void tc_duckdb_add_column(const struct tc_duckdb *duckdb, void *info, struct tc_column_type column);

/* Sets an element of a vector of numbers that have SIZE bytes. */
static inline void tc_duckdb_store(void *values, uint32_t size, size_t index, uint64_t value)
{
	if (size == 8)
		((uint64_t *)values)[index] = value;
	else if (size == 4)
		((uint32_t *)values)[index] = (uint32_t)value;
	else if (size == 2)
		((uint16_t *)values)[index] = (uint16_t)value;
	else
		((uint8_t *)values)[index] = (uint8_t)value;
}

/* A table function's extra info, from the INFO of its bind, init and scan callbacks. */
void *tc_duckdb_bind_context(void *info);
void *tc_duckdb_init_context(void *info);
void *tc_duckdb_scan_context(void *info);
