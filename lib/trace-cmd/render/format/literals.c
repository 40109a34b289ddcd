#include "render/format/compiler.h"

/* The first type that holds the value, among those that C allows for its base and suffix. */
static struct type type_of_number(const struct compiler *c, uint64_t value, bool is_decimal,
				  bool is_unsigned, int longs)
{
	for (uint32_t size = longs > 1 ? 8 : longs ? c->format->long_size : 4;; size = 8) {
		const uint64_t most = UINT64_MAX >> (64 - 8 * size);

		if (!is_unsigned && value <= most / 2)
			return integer_type(size, true);
		if (size == 8 || ((is_unsigned || !is_decimal) && value <= most))
			return integer_type(size, false);
	}
}

static struct node *read_number(struct compiler *c)
{
	const struct token *token = &c->lexer.token;
	const bool is_decimal = *token->text != '0';
	const bool is_binary = !is_decimal && (token->text[1] | 0x20) == 'b' && token->size > 2;
	bool is_unsigned = false;
	int longs = 0;
	uint64_t value;
	char *end;

	errno = 0;
	value = is_binary ? strtoull(token->text + 2, &end, 2) : strtoull(token->text, &end, 0);
	for (; *end && strchr("uUlL", *end); end++) {
		is_unsigned |= (*end | 0x20) == 'u';
		longs += (*end | 0x20) == 'l';
	}
	if (errno || end != token->text + token->size)
		tc_fmt_fail(c, "expected a number of at most 64 bits");
	tc_fmt_advance(&c->lexer);
	return tc_fmt_constant(c, type_of_number(c, value, is_decimal, is_unsigned, longs), value);
}

struct node *tc_fmt_read_literal(struct compiler *c)
{
	struct tc_buf *constants = &c->program->constants;
	const enum token_kind kind = c->lexer.token.kind;
	const size_t start = constants->size;
	struct node *node;
	struct text text;
	uint32_t size;

	if (kind == TOKEN_NUMBER)
		return read_number(c);
	if (kind != TOKEN_STRING && kind != TOKEN_CHARACTER)
		tc_fmt_fail(c,
			    comes_next(c, "\"") ? "a string is never closed" : "expected a value");
	do {
		tc_fmt_unquote(&c->lexer.token, constants);
		tc_fmt_advance(&c->lexer);
	} while (kind == TOKEN_STRING && c->lexer.token.kind == TOKEN_STRING);
	size = (uint32_t)(constants->size - start) + 1;
	text = tc_fmt_end_text(c, start);
	if (kind == TOKEN_CHARACTER)
		return int_constant(c, (uint8_t)constants->data[start]);
	node = tc_fmt_node(c, OP_STRING, tc_fmt_array_of(c, integer_type(1, false), size), NULL, 0);
	node->text = text;
	node->view = make_view(SPACE_CONSTANTS, start, size);
	return node;
}
