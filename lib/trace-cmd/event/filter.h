/* Filters as `report -F` takes them, EVENTS[:EXPRESSION], compiled for one trace's formats. */
#pragma once

#include "event/catalog.h"

struct tc_filter;

/* What an expression can ask about. */
struct tc_filter_input {
	const uint8_t *data; /* at least TC_COMMON_SIZE bytes */
	uint32_t size;
	uint32_t cpu;
	uint64_t time;
	bool time_is_raw; /* as in its page, without the trace's corrections */
};

enum tc_filter_verdict {
	TC_FILTER_NEVER,
	TC_FILTER_ALWAYS,
	TC_FILTER_DEPENDS,
};

/* A filter with nothing added keeps everything. */
struct tc_filter *tc_filter_new(struct tc_catalog *catalog, struct tc_error *err);
void tc_filter_free(struct tc_filter *filter);

/*
 * An event is kept if it matches any text added with DROP false (or there is none), and no text
 * added with DROP true. When TEXT names no event of the trace, the error's code is ENOENT, and the
 * text still counts as one that matches nothing: with several files, another may have the event.
 */
int tc_filter_add(struct tc_filter *filter, const char *text, bool drop, struct tc_error *err);

/*
 * What is known from the kind alone, so that a reader can skip records early. FORMAT may be NULL.
 */
enum tc_filter_verdict tc_filter_verdict(const struct tc_filter *filter,
					 const struct tc_format *format);
/* The values of one field from `low` to `low + span`, counted modulo 2^64. */
struct tc_field_range {
	const struct tc_field *field; /* NULL: no range is known */
	uint64_t low, span;
};

/*
 * A range that every kept record of this kind lies in: a quick first test, for the common filters.
 */
struct tc_field_range tc_filter_range(const struct tc_filter *filter,
				      const struct tc_format *format);
bool tc_filter_keeps(const struct tc_filter *filter, const struct tc_format *format,
		     const struct tc_filter_input *input);

/* Whether an answer can change as the names of tasks are learned. If not, any thread may ask. */
bool tc_filter_uses_names(const struct tc_filter *filter);

/*
 * Appends the expression that keeps (or drops) this kind; false, with nothing added, if none does.
 */
bool tc_filter_describe(const struct tc_filter *filter, const struct tc_format *format, bool drop,
			struct tc_buf *out);
