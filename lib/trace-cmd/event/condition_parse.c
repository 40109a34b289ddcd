/* Filter expressions between text and terms. */
#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "event/condition.h"

#define MOST_TERMS 8192
#define DEEPEST_NESTING 100

/* Unlike in C, `flags & 4 == 4` tests the bit. Longer spellings come before their prefixes. */
static const struct binary_operator {
	const char *symbol;
	enum tc_term_kind kind;
	int precedence;
} operators[] = {
	{ "||", TC_TERM_OR, 1 },	 { "&&", TC_TERM_AND, 2 },
	{ "<<", TC_TERM_SHIFT_LEFT, 7 }, { ">>", TC_TERM_SHIFT_RIGHT, 7 },
	{ "==", TC_TERM_EQUAL, 3 },	 { "!=", TC_TERM_NOT_EQUAL, 3 },
	{ "<=", TC_TERM_LESS_EQUAL, 3 }, { ">=", TC_TERM_GREATER_EQUAL, 3 },
	{ "=~", TC_TERM_MATCH, 3 },	 { "!~", TC_TERM_NOT_MATCH, 3 },
	{ "<", TC_TERM_LESS, 3 },	 { ">", TC_TERM_GREATER, 3 },
	{ "~", TC_TERM_GLOB, 3 },	 { "|", TC_TERM_BIT_OR, 4 },
	{ "^", TC_TERM_BIT_XOR, 5 },	 { "&", TC_TERM_BIT_AND, 6 },
	{ "+", TC_TERM_ADD, 8 },	 { "-", TC_TERM_SUBTRACT, 8 },
	{ "*", TC_TERM_MULTIPLY, 9 },	 { "/", TC_TERM_DIVIDE, 9 },
	{ "%", TC_TERM_REMAINDER, 9 },
};

struct parser {
	struct tc_condition *condition;
	const char *at;
	int depth;
	struct tc_error *err;
};

static int parse_binary(struct parser *parser, int precedence);

static char peek(struct parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	return *parser->at;
}

static int expected(struct parser *parser, const char *what)
{
	if (!peek(parser))
		return tc_fail(parser->err, EINVAL, "expected %s at the end", what);
	return tc_fail(parser->err, EINVAL, "expected %s at '%s'", what, parser->at);
}

static size_t latest(const struct parser *parser)
{
	return parser->condition->terms.count - 1;
}

static struct tc_term *add_term(struct parser *parser, struct tc_term term)
{
	struct tc_term *added;

	if (parser->condition->terms.count == MOST_TERMS) {
		tc_error_set(parser->err, E2BIG, "it has more than %d terms", MOST_TERMS);
		return NULL;
	}
	added = TC_PUSH(&parser->condition->terms);
	if (added)
		*added = term;
	else
		tc_error_set(parser->err, ENOMEM, "out of memory");
	return added;
}

static int add_text(struct parser *parser, enum tc_term_kind kind, const char *text, size_t size)
{
	struct tc_term *term = add_term(parser, (struct tc_term){ .kind = kind });

	if (!term)
		return -1;
	term->text = strndup(text, size);
	return term->text ? 0 : tc_fail_memory(parser->err);
}

static int parse_string(struct parser *parser)
{
	const char *start = parser->at + 1, *end = strchr(start, *parser->at);

	if (!end)
		return tc_fail(parser->err, EINVAL, "the string %s has no closing quote",
			       parser->at);
	parser->at = end + 1;
	return add_text(parser, TC_TERM_TEXT, start, (size_t)(end - start));
}

static int parse_word(struct parser *parser)
{
	const char *start = parser->at;
	struct tc_term *term;

	while (isalnum((unsigned char)*parser->at) || *parser->at == '_')
		parser->at++;
	if (parser->at == start)
		return expected(parser, "a field, a number or a string");
	if (add_text(parser, TC_TERM_FIELD, start, (size_t)(parser->at - start)))
		return -1;
	term = &parser->condition->terms.items[latest(parser)];
	if (isdigit((unsigned char)*start)) {
		term->kind = TC_TERM_NUMBER;
		if (!tc_parse_unsigned(term->text, 0, &term->number))
			return tc_fail(parser->err, EINVAL, "%s is not a number", term->text);
	} else if (strcmp(term->text, "COMM") == 0) {
		term->kind = TC_TERM_COMM;
	} else if (strcmp(term->text, "CPU") == 0) {
		term->kind = TC_TERM_CPU;
	}
	return 0;
}

static int parse_nested(struct parser *parser, int precedence)
{
	int result;

	if (++parser->depth > DEEPEST_NESTING)
		return tc_fail(parser->err, E2BIG, "it nests deeper than %d", DEEPEST_NESTING);
	parser->at++;
	result = parse_binary(parser, precedence);
	parser->depth--;
	return result;
}

static int parse_prefixed(struct parser *parser, enum tc_term_kind kind, const char *symbol,
			  int precedence)
{
	struct tc_term term = { .kind = kind, .symbol = symbol };

	if (parse_nested(parser, precedence))
		return -1;
	term.left = latest(parser);
	return add_term(parser, term) ? 0 : -1;
}

static int parse_operand(struct parser *parser)
{
	enum {
		COMPARISONS = 3,
		OPERAND_ONLY = 10
	};

	switch (peek(parser)) {
	case '!':
		return parse_prefixed(parser, TC_TERM_NOT, "!", COMPARISONS);
	case '-':
		return parse_prefixed(parser, TC_TERM_NEGATE, "-", OPERAND_ONLY);
	case '~':
		return parse_prefixed(parser, TC_TERM_COMPLEMENT, "~", OPERAND_ONLY);
	case '"':
	case '\'':
		return parse_string(parser);
	case '(':
		if (parse_nested(parser, 1))
			return -1;
		if (peek(parser) != ')')
			return expected(parser, "')'");
		parser->at++;
		return 0;
	default:
		return parse_word(parser);
	}
}

static int compile_pattern(struct tc_term *pattern, struct tc_error *err)
{
	TC_AUTO_FREE regex_t *regex = tc_allocate(sizeof(*regex), err);
	char why[128];
	int code;

	if (!regex)
		return -1;
	code = regcomp(regex, pattern->text, REG_ICASE | REG_NOSUB);
	if (code) {
		regerror(code, regex, why, sizeof(why));
		return tc_fail(err, EINVAL, "regular expression \"%s\": %s", pattern->text, why);
	}
	pattern->regex = TC_TAKE(regex);
	return 0;
}

/* A string goes to the right of its comparison, with a field or COMM to the left. */
static int check_strings(struct parser *parser, struct tc_term *term)
{
	struct tc_term *terms = parser->condition->terms.items;
	const bool compares = term->kind == TC_TERM_EQUAL || term->kind == TC_TERM_NOT_EQUAL;
	const bool matches = term->kind >= TC_TERM_MATCH && term->kind <= TC_TERM_GLOB;
	enum tc_term_kind left, right;

	if (compares && terms[term->left].kind == TC_TERM_TEXT) {
		const size_t text = term->left;

		term->left = term->right;
		term->right = text;
	}
	left = terms[term->left].kind;
	right = terms[term->right].kind;
	if (!matches && right != TC_TERM_TEXT && right != TC_TERM_COMM && left != TC_TERM_TEXT &&
	    left != TC_TERM_COMM)
		return 0;
	if (!compares && !matches)
		return tc_fail(parser->err, EINVAL, "%s does not work on strings", term->symbol);
	if (right != TC_TERM_TEXT || (left != TC_TERM_FIELD && left != TC_TERM_COMM))
		return tc_fail(parser->err, EINVAL, "%s needs a field and a string in quotes here",
			       term->symbol);
	terms[term->left].as_text = true;
	return matches && term->kind != TC_TERM_GLOB
		       ? compile_pattern(&terms[term->right], parser->err)
		       : 0;
}

static const struct binary_operator *next_operator(struct parser *parser)
{
	peek(parser);
	for (size_t i = 0; i < TC_COUNT(operators); i++)
		if (tc_starts_with(parser->at, operators[i].symbol))
			return &operators[i];
	return NULL;
}

static int parse_binary(struct parser *parser, int precedence)
{
	const struct binary_operator *op;

	if (parse_operand(parser))
		return -1;
	while ((op = next_operator(parser)) && op->precedence >= precedence) {
		struct tc_term term = { .kind = op->kind,
					.symbol = op->symbol,
					.left = latest(parser) };

		parser->at += strlen(op->symbol);
		if (parse_binary(parser, op->precedence + 1))
			return -1;
		term.right = latest(parser);
		if (check_strings(parser, &term) || !add_term(parser, term))
			return -1;
	}
	return 0;
}

int tc_condition_parse(struct tc_condition *condition, const char *text, struct tc_error *err)
{
	struct parser parser = { .condition = condition, .at = text, .err = err };

	if (parse_binary(&parser, 1))
		return -1;
	return peek(&parser) ? expected(&parser, "an operator, such as == or &&,") : 0;
}

void tc_condition_free(struct tc_condition *condition)
{
	for (size_t i = 0; i < condition->terms.count; i++) {
		struct tc_term *term = &condition->terms.items[i];

		if (term->regex)
			regfree(term->regex);
		free(term->regex);
		free(term->text);
	}
	free(condition->terms.items);
}

static void describe(const struct tc_term *terms, size_t index, bool enclose, struct tc_buf *out)
{
	const struct tc_term *term = &terms[index];

	if (term->kind == TC_TERM_NUMBER) {
		tc_buf_printf(out, "%" PRIu64, term->number);
	} else if (!term->symbol) {
		tc_buf_printf(out, term->kind == TC_TERM_TEXT ? "\"%s\"" : "%s", term->text);
	} else if (term->kind < TC_TERM_OR) {
		tc_buf_add_text(out, term->symbol);
		describe(terms, term->left, true, out);
	} else {
		tc_buf_add_text(out, enclose ? "(" : "");
		describe(terms, term->left, true, out);
		tc_buf_printf(out, " %s ", term->symbol);
		describe(terms, term->right, true, out);
		tc_buf_add_text(out, enclose ? ")" : "");
	}
}

void tc_condition_describe(const struct tc_condition *condition, struct tc_buf *out)
{
	describe(condition->terms.items, condition->terms.count - 1, false, out);
}
