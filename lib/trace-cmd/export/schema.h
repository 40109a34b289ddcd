/* schema.json: the traces that were exported, and the tables and their types. */
#pragma once

#include "table/tables.h"

/* Ends an export: fails if TABLES did. SCHEMA, if not NULL, gets the description. */
int tc_schema_finish(const struct tc_tables *tables, struct tc_buf *schema, struct tc_error *err);
