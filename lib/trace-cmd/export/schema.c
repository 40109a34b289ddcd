#include "export/schema.h"

#include <inttypes.h>

#include "export/quote.h"
#include "stream/lost.h"

#define SCHEMA_VERSION 1

static void describe_table(const struct tc_table *table, struct tc_buf *out)
{
	tc_buf_printf(out, "\n  {\"name\":\"%s\",\"system\":", table->name);
	tc_quote_json(out, tc_text_bytes(table->format->system));
	tc_buf_printf(out, ",\"rows\":%" PRIu64 ",\"columns\":{", table->rows);
	for (size_t i = 0; i < TC_COMMON_COLUMNS + table->columns.count; i++) {
		const struct tc_column_type type = tc_table_column(table, i);

		tc_buf_printf(out, "%s\"%s\":\"", i ? "," : "", type.name);
		if (type.size)
			tc_buf_printf(out, "%sint%u%s\"", type.is_signed ? "" : "u", 8 * type.size,
				      type.is_list ? "[]" : "");
		else
			tc_buf_add_text(out, "string\"");
	}
	tc_buf_add_text(out, "}}");
}

static int describe_trace(const struct tc_trace *trace, struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO(tc_lost_free) struct tc_lost lost = { 0 };
	struct tc_error why;

	if (tc_trace_lost(trace, &lost, err))
		return -1;
	tc_buf_add_text(out, "\n  {\"path\":");
	tc_quote_json(out, tc_text_bytes(trace->path));
	tc_buf_printf(out, ",\"lost\":%" PRIu64 ",\"lost_more\":%s,\"cut_short\":%s}", lost.total,
		      lost.more ? "true" : "false",
		      tc_trace_is_partial(trace, &why) ? "true" : "false");
	return 0;
}

int tc_schema_finish(const struct tc_tables *tables, struct tc_buf *schema, struct tc_error *err)
{
	const struct tc_stream *stream = tc_selection_stream(tables->selection);

	if (tc_tables_check(tables, err))
		return -1;
	if (!schema)
		return 0;
	tc_buf_printf(schema, "{\"version\":%d,\n \"traces\":[", SCHEMA_VERSION);
	for (size_t i = 0; i < tc_stream_trace_count(stream); i++) {
		tc_buf_add_text(schema, i ? "," : "");
		if (describe_trace(tc_stream_trace(stream, i), schema, err))
			return -1;
	}
	tc_buf_add_text(schema, "],\n \"tables\":[");
	for (size_t i = 0; i < tables->all.count; i++) {
		tc_buf_add_text(schema, i ? "," : "");
		describe_table(tables->all.items[i], schema);
	}
	tc_buf_add_text(schema, "]}\n");
	return tc_buf_check(schema, err);
}
