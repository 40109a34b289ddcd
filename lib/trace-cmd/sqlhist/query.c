#include "sqlhist/query.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "sqlhist/names.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define BLANKS " \t\r\n"
#define DEEPEST_FILTER 64

struct parser {
	struct tc_sql_query *query;
	size_t at; /* the next token */
	struct tc_error *err;
};

void tc_sql_query_free(struct tc_sql_query *query)
{
	for (size_t side = 0; side < TC_SQL_SIDES; side++) {
		tc_format_free(&query->events[side].format);
		tc_buf_free(&query->events[side].format_text);
		tc_buf_free(&query->events[side].filter);
	}
	free(query->columns.items);
	free(query->keys.items);
	tc_strings_free(&query->tokens);
}

bool tc_sql_is_name(const char *text)
{
	return *text && !isdigit((unsigned char)*text) && !text[strspn(text, NAME_CHARACTERS)];
}

static bool is_string(const char *token)
{
	return *token == '"' || *token == '\'';
}

/* 0 for a string that does not end on its line. */
static size_t token_size(const char *text)
{
	static const char *const pairs[] = { "==", "!=", "<=", ">=", "&&", "||" };
	size_t size = strspn(text, NAME_CHARACTERS ".");

	if (is_string(text)) {
		size = 1 + strcspn(text + 1, *text == '"' ? "\"\n" : "'\n");
		return text[size] == *text ? size + 1 : 0;
	}
	for (size_t i = 0; i < TC_COUNT(pairs); i++)
		if (tc_starts_with(text, pairs[i]))
			return 2;
	return size ? size : 1;
}

static int split(const char *text, struct tc_strings *tokens, struct tc_error *err)
{
	while (*(text += strspn(text, BLANKS))) {
		const size_t size = token_size(text);
		TC_AUTO_FREE char *token = strndup(text, size);

		if (!size)
			return tc_fail(err, EINVAL, "the string %.*s has no closing quote",
				       (int)strcspn(text, "\r\n"), text);
		if (!token)
			return tc_fail_memory(err);
		if (tc_strings_add(tokens, token, err))
			return -1;
		text += size;
	}
	return 0;
}

/* "" at the end. */
static const char *peek(const struct parser *parser)
{
	const struct tc_strings *tokens = &parser->query->tokens;

	return parser->at < tokens->count ? tokens->items[parser->at] : "";
}

static bool take(struct parser *parser, const char *token)
{
	if (strcasecmp(peek(parser), token) != 0)
		return false;
	parser->at++;
	return true;
}

static int wanted(const struct parser *parser, const char *what)
{
	if (!*peek(parser))
		return tc_fail(parser->err, EINVAL, "it ends where %s should follow", what);
	return tc_fail(parser->err, EINVAL, "expected %s, not '%s'%s%s", what, peek(parser),
		       parser->at ? ", after " : "",
		       parser->at ? parser->query->tokens.items[parser->at - 1] : "");
}

static int expect(struct parser *parser, const char *token)
{
	return take(parser, token) ? 0 : wanted(parser, token);
}

static bool is_at_word(const struct parser *parser)
{
	static const char *const keywords[] = { "SELECT", "AS", "FROM", "JOIN", "ON", "WHERE" };

	for (size_t i = 0; i < TC_COUNT(keywords); i++)
		if (strcasecmp(peek(parser), keywords[i]) == 0)
			return false;
	return strspn(peek(parser), NAME_CHARACTERS);
}

/* [[AS] NAME]. *NAME stays as it is if there is none. */
static int parse_label(struct parser *parser, const char **name)
{
	if (!take(parser, "AS") && !is_at_word(parser))
		return 0;
	if (!is_at_word(parser) || !tc_sql_is_name(peek(parser)))
		return wanted(parser, "a name");
	*name = peek(parser);
	parser->at++;
	return 0;
}

static int parse_event(struct parser *parser, const char *tracing_dir, enum tc_sql_side side)
{
	struct tc_sql_event *event = &parser->query->events[side];

	if (!is_at_word(parser))
		return wanted(parser, "an event");
	if (tc_sql_find_event(tracing_dir, peek(parser), event, parser->err))
		return -1;
	parser->at++;
	return parse_label(parser, &event->label);
}

static int parse_field(struct parser *parser, struct tc_sql_field *field)
{
	if (!is_at_word(parser))
		return wanted(parser, "a field");
	if (tc_sql_find_field(parser->query, peek(parser), field, parser->err))
		return -1;
	parser->at++;
	return 0;
}

static bool holds_text(const struct tc_sql_field *field)
{
	return field->declared && field->declared->is_string;
}

static bool holds_number(const struct tc_sql_field *field)
{
	return field->declared ? field->declared->kind == TC_FIELD_NUMBER
			       : !strchr(field->special_type, '[');
}

/* What follows CAST: (FIELD AS TYPE) */
static int parse_cast(struct parser *parser, struct tc_sql_column *column)
{
	size_t size = 0;

	if (expect(parser, "(") || parse_field(parser, column->operands) || expect(parser, "AS"))
		return -1;
	do {
		const bool needs_space = size && isalnum((unsigned char)column->cast[size - 1]) &&
					 is_at_word(parser);

		if (!is_at_word(parser) && !(size && strspn(peek(parser), "-=[]")))
			return wanted(parser, size ? ")" : "a type");
		size += (size_t)snprintf(column->cast + size, sizeof(column->cast) - size, "%s%s",
					 needs_space ? " " : "", peek(parser));
		if (size >= sizeof(column->cast))
			return wanted(parser, ")");
		parser->at++;
	} while (!take(parser, ")"));
	return 0;
}

/* FIELD, or FIELD + FIELD or FIELD - FIELD, perhaps in parentheses. */
static int parse_sum(struct parser *parser, struct tc_sql_column *column)
{
	const bool is_enclosed = take(parser, "(");

	if (parse_field(parser, &column->operands[0]))
		return -1;
	column->sign = take(parser, "+") ? '+' : take(parser, "-") ? '-' : '\0';
	if (column->sign && parse_field(parser, &column->operands[1]))
		return -1;
	for (size_t i = 0; column->sign && i < TC_COUNT(column->operands); i++)
		if (!holds_number(&column->operands[i]))
			return tc_fail(parser->err, EINVAL,
				       "%s is no number, so '%c' cannot take it",
				       column->operands[i].name, column->sign);
	return is_enclosed ? expect(parser, ")") : 0;
}

static bool take_delta(struct parser *parser, struct tc_sql_column *column)
{
	const char *time = take(parser, "TIMESTAMP_DELTA")	   ? "TIMESTAMP"
			   : take(parser, "TIMESTAMP_DELTA_USECS") ? "TIMESTAMP_USECS"
								   : NULL;

	if (!time)
		return false;
	tc_sql_field_of(parser->query, TC_SQL_END, time, &column->operands[0]);
	tc_sql_field_of(parser->query, TC_SQL_START, time, &column->operands[1]);
	column->sign = '-';
	column->name = "delta";
	return true;
}

static int parse_column(struct parser *parser)
{
	struct tc_sql_column *column = TC_PUSH(&parser->query->columns);

	if (!column)
		return tc_fail_memory(parser->err);
	if (!take_delta(parser, column) &&
	    (take(parser, "CAST") ? parse_cast : parse_sum)(parser, column))
		return -1;
	if (column->sign && !parser->query->is_join)
		return tc_fail(parser->err, EINVAL, "a sum or difference needs a JOIN");
	if (!column->sign)
		column->name = column->operands[0].column_name;
	if (parse_label(parser, &column->name))
		return -1;
	return column->name ? 0 : wanted(parser, "AS and a name for the result");
}

static int parse_key(struct parser *parser)
{
	struct tc_sql_key *key = TC_PUSH(&parser->query->keys);
	struct tc_sql_field left = { 0 }, right = { 0 };

	if (!key)
		return tc_fail_memory(parser->err);
	if (parse_field(parser, &left) || (!take(parser, "==") && expect(parser, "=")) ||
	    parse_field(parser, &right))
		return -1;
	if (left.side == right.side)
		return tc_fail(parser->err, EINVAL, "ON compares %s and %s, both of one event",
			       left.name, right.name);
	if (holds_text(&left) != holds_text(&right))
		return tc_fail(parser->err, EINVAL, "ON compares %s and %s, a number and a string",
			       left.name, right.name);
	key->fields[left.side] = left;
	key->fields[right.side] = right;
	return 0;
}

/* A part of the WHERE clause, in the kernel's syntax. */
struct condition {
	struct tc_buf text;
	unsigned sides; /* a mask of those that it asks about */
	unsigned depth;
};

static void free_condition(struct condition *condition)
{
	tc_buf_free(&condition->text);
}

static int parse_comparison(struct parser *parser, struct condition *condition)
{
	static const char *const relations[] = { "=", "==", "!=", "~", "<", "<=", ">", ">=", "&" };
	const size_t for_text = 4; /* so many of them */
	struct tc_sql_field field = { 0 };
	const char *sign, *value;
	size_t relation = 0;
	uint64_t number;

	if (parse_field(parser, &field))
		return -1;
	if (!field.filter_name)
		return tc_fail(parser->err, EINVAL, "the kernel cannot filter by %s", field.name);
	while (!take(parser, relations[relation]))
		if (++relation == (holds_text(&field) ? for_text : TC_COUNT(relations)))
			return wanted(parser, holds_text(&field) ? "==, != or ~" : "a comparison");
	sign = !holds_text(&field) && take(parser, "-") ? "-" : "";
	value = peek(parser);
	/* The kernel follows a pointer to a string. */
	if (is_string(value)
		    ? !holds_text(&field) && !(field.declared && field.declared->is_pointer)
		    : holds_text(&field) || !tc_parse_unsigned(value, 0, &number))
		return wanted(parser, holds_text(&field) ? "a string in quotes" : "a number");
	parser->at++;
	tc_buf_printf(&condition->text, "%s %s %s%s", field.filter_name,
		      relation ? relations[relation] : "==", sign, value);
	condition->sides |= 1U << field.side;
	return 0;
}

/* The kernel's spelling of the AND or OR that comes next, or NULL. */
static const char *take_connective(struct parser *parser)
{
	if (take(parser, "&&") || take(parser, "AND"))
		return " && ";
	return take(parser, "||") || take(parser, "OR") ? " || " : NULL;
}

/* A comparison, a negation, or a condition in parentheses. */
static int parse_term(struct parser *parser, struct condition *condition)
{
	const bool is_negated = take(parser, "!") || take(parser, "NOT");
	const bool is_enclosed = take(parser, "(");
	const char *connective = is_negated ? "!(" : "(";

	if (!is_negated && !is_enclosed)
		return parse_comparison(parser, condition);
	if (++condition->depth > DEEPEST_FILTER)
		return tc_fail(parser->err, EINVAL, "WHERE nests over %d deep", DEEPEST_FILTER);
	do {
		tc_buf_add_text(&condition->text, connective);
		if (parse_term(parser, condition))
			return -1;
	} while (is_enclosed && (connective = take_connective(parser)));
	condition->depth--;
	tc_buf_add_char(&condition->text, ')');
	return is_enclosed ? expect(parser, ")") : 0;
}

/* Each event has a filter of its own, so only an outermost AND can stand between the two. */
static int parse_where(struct parser *parser)
{
	const unsigned both = 1U << TC_SQL_START | 1U << TC_SQL_END;
	const char *connective = "";
	unsigned sides = 0;
	bool has_or = false;

	do {
		TC_AUTO(free_condition) struct condition term = { 0 };
		struct tc_buf *filter;

		if (parse_term(parser, &term) || tc_buf_check(&term.text, parser->err))
			return -1;
		sides |= term.sides;
		has_or |= strchr(connective, '|') != NULL;
		if (term.sides == both || (has_or && sides == both))
			return tc_fail(parser->err, EINVAL,
				       "only an outermost AND can join conditions on both events");
		filter = &parser->query->events[term.sides >> TC_SQL_END].filter;
		tc_buf_printf(filter, "%s%s", filter->size ? connective : "",
			      tc_buf_text(&term.text));
		if (tc_buf_check(filter, parser->err))
			return -1;
	} while ((connective = take_connective(parser)));
	return 0;
}

/* Everything after FROM. */
static int parse_events(struct parser *parser, const char *tracing_dir)
{
	struct tc_sql_query *query = parser->query;

	if (parse_event(parser, tracing_dir, TC_SQL_START))
		return -1;
	query->is_join = take(parser, "JOIN");
	if (query->is_join) {
		if (parse_event(parser, tracing_dir, TC_SQL_END) || expect(parser, "ON"))
			return -1;
		do {
			if (parse_key(parser))
				return -1;
		} while (take(parser, "AND") || take(parser, "&&"));
	}
	if (take(parser, "WHERE") && parse_where(parser))
		return -1;
	take(parser, ";");
	return *peek(parser) ? wanted(parser, "the end of the query") : 0;
}

int tc_sql_parse(struct tc_sql_query *query, const char *text, const char *tracing_dir,
		 struct tc_error *err)
{
	struct parser parser = { query, 0, err };

	if (split(text, &query->tokens, err) || expect(&parser, "SELECT"))
		return -1;
	/* The columns name the events, so those are read first. */
	while (*peek(&parser) && strcasecmp(peek(&parser), "FROM") != 0)
		parser.at++;
	if (expect(&parser, "FROM") || parse_events(&parser, tracing_dir))
		return -1;
	parser.at = 1;
	do {
		if (parse_column(&parser))
			return -1;
	} while (take(&parser, ","));
	return take(&parser, "FROM") ? 0 : wanted(&parser, "a comma or FROM");
}
