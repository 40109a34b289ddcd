/* C's expressions, by recursive descent. */
#include "render/format/compiler.h"

struct infix {
	const char *text;
	int precedence;
	enum operation op; /* OP_CHOICE for the two that may skip their right side */
	bool swaps;
};

static const struct infix infixes[] = {
	{ "||", 1, OP_CHOICE, true },
	{ "&&", 2, OP_CHOICE },
	{ "|", 3, OP_OR },
	{ "^", 4, OP_XOR },
	{ "&", 5, OP_AND },
	{ "==", 6, OP_EQUAL },
	{ "!=", 6, OP_UNEQUAL },
	{ "<", 7, OP_LESS },
	{ "<=", 7, OP_LESS_OR_EQUAL },
	{ ">", 7, OP_LESS, true },
	{ ">=", 7, OP_LESS_OR_EQUAL, true },
	{ "<<", 8, OP_SHIFT_LEFT },
	{ ">>", 8, OP_SHIFT_RIGHT },
	{ "+", 9, OP_ADD },
	{ "-", 9, OP_SUBTRACT },
	{ "*", 10, OP_MULTIPLY },
	{ "/", 10, OP_DIVIDE },
	{ "%", 10, OP_REMAINDER },
};

static struct node *read_unary(struct compiler *c);

/* Macros wrap REC in any number of parentheses. */
static bool take_record(struct compiler *c)
{
	const struct lexer start = c->lexer;
	unsigned int open = 0;

	while (open < 4 && take(c, "("))
		open++;
	if (take(c, "REC")) {
		while (open && take(c, ")"))
			open--;
		if (!open && take(c, "->"))
			return true;
	}
	c->lexer = start;
	return false;
}

static struct node *read_primary(struct compiler *c)
{
	const struct local *local;
	struct node *node;
	const char *name;

	if (take_record(c))
		return tc_fmt_field_value(c, tc_fmt_read_field_name(c));
	if (take(c, "(")) {
		node = comes_next(c, "{") ? tc_fmt_read_block(c) : tc_fmt_read_expression(c);
		tc_fmt_expect(c, ")");
		return node;
	}
	if (c->lexer.token.kind != TOKEN_NAME)
		return tc_fmt_read_literal(c);
	local = tc_fmt_find_local(c, &c->lexer.token);
	name = tc_fmt_expect_name(c);
	if (local)
		return tc_fmt_local_value(c, local);
	return take(c, "(") ? tc_fmt_read_call(c, name) : tc_fmt_identifier(c, name);
}

static struct node *read_postfix(struct compiler *c)
{
	struct node *node = read_primary(c);

	for (;;) {
		if (take(c, "[")) {
			node = tc_fmt_subscript(c, node, tc_fmt_read_expression(c));
			tc_fmt_expect(c, "]");
		} else if (take(c, ".")) {
			node = tc_fmt_member(c, node, tc_fmt_expect_name(c));
		} else if (take(c, "->")) {
			node = tc_fmt_dereference(c, node);
			node = tc_fmt_member(c, node, tc_fmt_expect_name(c));
		} else {
			return node;
		}
	}
}

static bool take_type_in_parentheses(struct compiler *c, struct type *type)
{
	const struct lexer start = c->lexer;

	if (take(c, "(") && tc_fmt_type_comes_next(c)) {
		*type = tc_fmt_read_type(c);
		tc_fmt_expect(c, ")");
		return true;
	}
	c->lexer = start;
	return false;
}

static struct node *read_sizeof(struct compiler *c)
{
	struct type type;

	if (!take_type_in_parentheses(c, &type))
		type = read_unary(c)->type;
	if (!type.size && type.name)
		return tc_fmt_unknown(c, type.name);
	return tc_fmt_constant(c, unsigned_long_type(c), type.size);
}

/* Reads what follows the '&'. */
static struct node *read_address(struct compiler *c)
{
	struct lexer ahead = c->lexer;

	tc_fmt_advance(&ahead);
	if (c->lexer.token.kind == TOKEN_NAME && !tc_fmt_find_local(c, &c->lexer.token) &&
	    !token_is(&ahead.token, "->") && !token_is(&ahead.token, ".") &&
	    !token_is(&ahead.token, "[") && !token_is(&ahead.token, "("))
		return tc_fmt_symbol_address(c, tc_fmt_expect_name(c));
	return tc_fmt_address_of(c, read_unary(c));
}

static struct node *read_prefixed(struct compiler *c)
{
	struct type type;

	if (take(c, "-"))
		return tc_fmt_binary(c, OP_SUBTRACT, int_constant(c, 0), read_unary(c));
	if (take(c, "+"))
		return tc_fmt_binary(c, OP_ADD, read_unary(c), int_constant(c, 0));
	if (take(c, "~"))
		return tc_fmt_binary(c, OP_XOR, read_unary(c), int_constant(c, -1));
	if (take(c, "!"))
		return tc_fmt_binary(c, OP_EQUAL, read_unary(c), int_constant(c, 0));
	if (take(c, "*"))
		return tc_fmt_dereference(c, read_unary(c));
	if (take(c, "&"))
		return read_address(c);
	if (take(c, "sizeof"))
		return read_sizeof(c);
	if (take_type_in_parentheses(c, &type))
		return tc_fmt_cast(c, type, read_unary(c));
	return read_postfix(c);
}

static struct node *read_unary(struct compiler *c)
{
	struct node *node;

	tc_fmt_descend(c);
	node = read_prefixed(c);
	c->depth--;
	return node;
}

static const struct infix *find_infix(const struct token *token)
{
	for (size_t i = 0; token->kind == TOKEN_OPERATOR && i < TC_COUNT(infixes); i++)
		if (token_is(token, infixes[i].text))
			return &infixes[i];
	return NULL;
}

static struct node *apply(struct compiler *c, const struct infix *infix, struct node *left,
			  struct node *right)
{
	if (infix->op != OP_CHOICE)
		return infix->swaps ? tc_fmt_binary(c, infix->op, right, left)
				    : tc_fmt_binary(c, infix->op, left, right);
	right = tc_fmt_binary(c, OP_UNEQUAL, right, int_constant(c, 0));
	return infix->swaps ? tc_fmt_choice(c, left, int_constant(c, 1), right)
			    : tc_fmt_choice(c, left, right, int_constant(c, 0));
}

static struct node *read_binary(struct compiler *c, int above)
{
	struct node *left = read_unary(c);
	const struct infix *infix;

	while ((infix = find_infix(&c->lexer.token)) && infix->precedence > above) {
		tc_fmt_advance(&c->lexer);
		left = apply(c, infix, left, read_binary(c, infix->precedence));
	}
	return left;
}

/* Reads what follows the '?'. In `a ?: b`, a nameless local saves finding `a` twice. */
static struct node *read_choice(struct compiler *c, struct node *condition)
{
	const uint32_t scope = c->local_count;
	struct node *yes;

	if (comes_next(c, ":")) {
		condition = tc_fmt_declare(c, "", condition);
		yes = tc_fmt_local_value(c, &c->locals[scope]);
		c->local_count = scope;
	} else {
		yes = tc_fmt_read_expression(c);
	}
	tc_fmt_expect(c, ":");
	return tc_fmt_choice(c, condition, yes, tc_fmt_read_argument(c));
}

/* The operator within `+=` and its kind. Comparisons never get here. */
static const struct infix *take_compound_assignment(struct compiler *c)
{
	struct token token = c->lexer.token;
	const struct infix *infix;

	if (token.size < 2 || token.text[--token.size] != '=' || !(infix = find_infix(&token)))
		return NULL;
	tc_fmt_advance(&c->lexer);
	return infix;
}

struct node *tc_fmt_read_argument(struct compiler *c)
{
	const struct infix *infix;
	struct node *node;

	tc_fmt_descend(c);
	node = read_binary(c, 0);
	if (take(c, "?")) {
		node = read_choice(c, node);
	} else if (take(c, "=")) {
		node = tc_fmt_assign(c, node, tc_fmt_read_argument(c));
	} else if ((infix = take_compound_assignment(c))) {
		const struct node target = *node;

		node = tc_fmt_assign(c, &target, apply(c, infix, node, tc_fmt_read_argument(c)));
	}
	c->depth--;
	return node;
}

struct node *tc_fmt_read_expression(struct compiler *c)
{
	struct node *node = tc_fmt_read_argument(c);

	while (take(c, ","))
		node = tc_fmt_sequence(c, node, tc_fmt_read_argument(c));
	return node;
}
