/*
 * The tokens of C, as they appear in print formats. A copy of the lexer is a place to go back to.
 */
#pragma once

#include "base/buf.h"

enum token_kind {
	TOKEN_END,
	TOKEN_NAME,
	TOKEN_NUMBER,
	TOKEN_CHARACTER,
	TOKEN_STRING,
	TOKEN_OPERATOR,
	TOKEN_BAD,
};

struct token {
	enum token_kind kind;
	const char *text; /* quotes included; not NUL-terminated */
	size_t size;
};

struct lexer {
	struct token token;
};

struct lexer tc_fmt_lexer(const char *text);
void tc_fmt_advance(struct lexer *lexer);

/* Appends what a string or character token stands for. */
void tc_fmt_unquote(const struct token *token, struct tc_buf *out);

static inline bool token_is(const struct token *token, const char *text)
{
	return *token->text == *text && token->size == strlen(text) &&
	       memcmp(token->text, text, token->size) == 0;
}
