/* As much of SQL's syntax as tells where a statement ends. */
#include <ctype.h>

#include "base/text.h"
#include "query/query.h"

/* What follows the comment at AT; AT itself if there is none; NULL if it is not closed. */
static const char *after_comment(const char *at)
{
	size_t depth = 0;

	if (tc_starts_with(at, "--"))
		return at + strcspn(at, "\r\n");
	if (!tc_starts_with(at, "/*"))
		return at;
	do {
		if (!*at)
			return NULL;
		if (tc_starts_with(at, "/*") || tc_starts_with(at, "*/")) {
			depth = *at == '/' ? depth + 1 : depth - 1;
			at++;
		}
		at++;
	} while (depth);
	return at;
}

static const char *after_quotes(const char *at, bool has_escapes)
{
	const char quote = *at;

	for (at++; *at; at++) {
		if (at[1] && (*at == quote ? at[1] == quote : has_escapes && *at == '\\'))
			at++;
		else if (*at == quote)
			return at + 1;
	}
	return NULL;
}

static const char *after_word(const char *at)
{
	while (isalnum((unsigned char)*at) || *at == '_')
		at++;
	return at;
}

/* NULL if it is a string or comment that is not closed. */
static const char *after_token(const char *at)
{
	const char *end = after_comment(at);
	size_t tag;

	if (end != at)
		return end;
	if (*at == '\'' || *at == '"')
		return after_quotes(at, false);
	if (tolower((unsigned char)*at) == 'e' && at[1] == '\'')
		return after_quotes(at + 1, true);
	end = after_word(at + (*at == '$'));
	if (*at != '$' || *end != '$')
		return end == at ? at + 1 : end;
	tag = (size_t)(end + 1 - at);
	end = memmem(at + tag, strlen(at + tag), at, tag);
	return end ? end + tag : NULL;
}

const char *tc_sql_statement_end(const char *sql)
{
	while (sql && *sql && *sql != ';')
		sql = after_token(sql);
	return sql && *sql ? sql : NULL;
}

static const char *after_blanks(const char *sql)
{
	for (const char *end;; sql = end) {
		end = isspace((unsigned char)*sql) ? sql + 1 : after_comment(sql);
		if (!end || end == sql)
			return sql;
	}
}

bool tc_sql_is_blank(const char *sql)
{
	return !*after_blanks(sql);
}

static bool is_word(const char *at, const char *word)
{
	return after_word(at) == at + strlen(word) && strncasecmp(at, word, strlen(word)) == 0;
}

bool tc_sql_starts_with(const char *sql, const char *first, const char *second)
{
	sql = after_blanks(sql);
	return is_word(sql, first) && (!second || is_word(after_blanks(after_word(sql)), second));
}

void tc_sql_copy_target(const char *sql, struct tc_buf *path)
{
	const char *end;
	long depth = 0;

	if (!tc_sql_starts_with(sql, "copy", NULL))
		return;
	for (; sql && *sql && (depth || !is_word(sql, "to")); sql = after_token(sql))
		depth += (*sql == '(') - (*sql == ')');
	if (!sql || !*sql || !*(sql = after_blanks(after_word(sql))))
		return;
	if (*sql != '\'' && *sql != '"') {
		tc_buf_add(path, sql, strcspn(sql, " \t\r\n("));
		return;
	}
	end = after_quotes(sql, false);
	for (const char *at = sql + 1; end && at < end - 1; at += 1 + (*at == *sql))
		tc_buf_add_char(path, *at);
}
