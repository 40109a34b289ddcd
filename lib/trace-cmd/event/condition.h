/* The expression of a filter: parsed once, then bound to the fields of each kind of event. */
#pragma once

#include <regex.h>

#include "event/filter.h"

enum tc_term_kind {
	TC_TERM_NUMBER,
	TC_TERM_TEXT,
	TC_TERM_FIELD,
	TC_TERM_COMM,
	TC_TERM_CPU,
	TC_TERM_NOT,
	TC_TERM_NEGATE,
	TC_TERM_COMPLEMENT,
	TC_TERM_OR,
	TC_TERM_AND,
	TC_TERM_EQUAL,
	TC_TERM_NOT_EQUAL,
	TC_TERM_LESS,
	TC_TERM_LESS_EQUAL,
	TC_TERM_GREATER,
	TC_TERM_GREATER_EQUAL,
	TC_TERM_MATCH,
	TC_TERM_NOT_MATCH,
	TC_TERM_GLOB,
	TC_TERM_BIT_OR,
	TC_TERM_BIT_XOR,
	TC_TERM_BIT_AND,
	TC_TERM_SHIFT_LEFT,
	TC_TERM_SHIFT_RIGHT,
	TC_TERM_ADD,
	TC_TERM_SUBTRACT,
	TC_TERM_MULTIPLY,
	TC_TERM_DIVIDE,
	TC_TERM_REMAINDER,
};

struct tc_term {
	enum tc_term_kind kind;
	size_t left, right; /* indices of earlier terms */
	const char *symbol; /* an operator's spelling */
	uint64_t number;
	char *text;   /* a string, or a field's name */
	bool as_text; /* a field that is compared with a string */
	regex_t *regex;
};

/* The last term is the whole expression. */
struct tc_condition {
	TC_ARRAY(struct tc_term) terms;
};

/* A condition on one kind of event. A comparison on a field that the kind lacks is false. */
struct tc_bound_condition {
	const struct tc_condition *condition;
	const struct tc_field **fields; /* for each term; NULL where there is none */
};

/* Fills the zeroed CONDITION. Free it after a failure too. */
int tc_condition_parse(struct tc_condition *condition, const char *text, struct tc_error *err);
void tc_condition_free(struct tc_condition *condition);
void tc_condition_describe(const struct tc_condition *condition, struct tc_buf *out);

/* The caller frees bound->fields. */
int tc_condition_bind(struct tc_bound_condition *bound, const struct tc_condition *condition,
		      const struct tc_format *format, struct tc_error *err);
struct tc_field_range tc_condition_range(const struct tc_bound_condition *bound);
bool tc_condition_holds(const struct tc_bound_condition *bound, struct tc_catalog *catalog,
			const struct tc_filter_input *input);
