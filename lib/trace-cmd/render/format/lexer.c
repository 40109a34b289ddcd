#include "render/format/lexer.h"

#include <ctype.h>

static size_t word_size(const char *text)
{
	size_t size = 0;

	while (isalnum((unsigned char)text[size]) || text[size] == '_')
		size++;
	return size;
}

/* 0 if the quote is never closed. */
static size_t quoted_size(const char *text)
{
	for (size_t at = 1; text[at]; at++) {
		if (text[at] == text[0])
			return at + 1;
		at += text[at] == '\\' && text[at + 1];
	}
	return 0;
}

static size_t operator_size(const char *text)
{
	const char first = text[0], second = text[1];

	if (strchr("(){}[],;:?.~", first))
		return 1;
	if (!strchr("+-*/%&|^<>=!", first))
		return 0;
	if (second == first && (first == '<' || first == '>'))
		return text[2] == '=' ? 3 : 2;
	if (second == first && strchr("&|+-", first))
		return 2;
	return second == '=' || (first == '-' && second == '>') ? 2 : 1;
}

static struct token scan(const char *text)
{
	struct token token;

	while (isspace((unsigned char)*text))
		text++;
	if (!*text)
		return (struct token){ TOKEN_END, text, 0 };
	if (*text == '"')
		token = (struct token){ TOKEN_STRING, text, quoted_size(text) };
	else if (*text == '\'')
		token = (struct token){ TOKEN_CHARACTER, text, quoted_size(text) };
	else if (isdigit((unsigned char)*text))
		token = (struct token){ TOKEN_NUMBER, text, word_size(text) };
	else if (word_size(text))
		token = (struct token){ TOKEN_NAME, text, word_size(text) };
	else
		token = (struct token){ TOKEN_OPERATOR, text, operator_size(text) };
	return token.size ? token : (struct token){ TOKEN_BAD, text, 1 };
}

struct lexer tc_fmt_lexer(const char *text)
{
	return (struct lexer){ scan(text) };
}

void tc_fmt_advance(struct lexer *lexer)
{
	lexer->token = scan(lexer->token.text + lexer->token.size);
}

/* *AT follows a backslash. The closing quote ends any run of digits. */
static char read_escape(const char **at)
{
	static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
	const char first = *(*at)++, *letter = strchr(letters, first);
	unsigned int value = 0;

	if (letter)
		return meanings[letter - letters];
	if (first == 'x') {
		for (; isxdigit((unsigned char)**at); ++*at)
			value = value * 16 + (unsigned int)((**at & 15) + (**at > '9' ? 9 : 0));
		return (char)value;
	}
	if (first < '0' || first > '7')
		return first;
	value = (unsigned int)(first - '0');
	for (int digits = 1; digits < 3 && **at >= '0' && **at <= '7'; digits++)
		value = value * 8 + (unsigned int)(*(*at)++ - '0');
	return (char)value;
}

void tc_fmt_unquote(const struct token *token, struct tc_buf *out)
{
	for (const char *at = token->text + 1; at < token->text + token->size - 1;) {
		const char c = *at++;

		tc_buf_add_char(out, c == '\\' ? read_escape(&at) : c);
	}
}
