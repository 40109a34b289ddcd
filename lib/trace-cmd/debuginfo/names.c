#include "debuginfo/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>

#include "base/text.h"
#include "debuginfo/libraries.h"

#define OPERATOR "operator"
#define ANONYMOUS "(anonymous namespace)"

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

bool tc_is_identifier(const char *text)
{
	const char *end = text;

	while (is_word_character(*end))
		end++;
	return end > text && !*end && !isdigit((unsigned char)text[0]);
}

bool tc_has_form(const char *text, const char *expression)
{
	regex_t compiled;
	regmatch_t match;
	bool whole;

	if (regcomp(&compiled, expression, REG_EXTENDED))
		return false;
	whole = regexec(&compiled, text, 1, &match, 0) == 0 && !match.rm_so && !text[match.rm_eo];
	regfree(&compiled);
	return whole;
}

bool tc_name_is_pattern(const char *typed)
{
	return strpbrk(typed, "*?[") && !strchr(typed, '(') && !strstr(typed, OPERATOR);
}

/* The length of "operator+=" or the like at AT, or 0. Only a member or a signature has one. */
static size_t operator_length(const char *text, const char *at)
{
	const char *end;

	if (!tc_starts_with(at, OPERATOR) || (at > text && is_word_character(at[-1])) ||
	    (at == text && !strchr(text, '(')))
		return 0;
	end = at + strlen(OPERATOR);
	if (tc_starts_with(end, "()"))
		end += 2;
	else if (*end == ' ')
		end += strchr(end, '(') ? strcspn(end, "(") : 0;
	else
		end += strspn(end, "+-*/%^&|~!=<>,[]");
	return (size_t)(end - at);
}

/* The length of what must not be split at AT, or 0. */
static size_t unit_length(const char *text, const char *at)
{
	if ((at[0] == '\\' && at[1]) || tc_starts_with(at, "::") || tc_starts_with(at, "@@"))
		return 2;
	if (tc_starts_with(at, ANONYMOUS))
		return strlen(ANONYMOUS);
	if (tc_starts_with(at, ") const") && !is_word_character(at[strlen(") const")]))
		return strlen(") const");
	return operator_length(text, at);
}

size_t tc_name_length(const char *text, const char *stops)
{
	const char *at = text;
	size_t depth = 0;

	while (*at) {
		const size_t unit = unit_length(text, at);

		if (!unit && !depth && strchr(stops, *at))
			break;
		if (!unit && strchr("(<[{", *at))
			depth++;
		else if (depth && strchr(")>]}", *at))
			depth--;
		at += unit ? unit : 1;
	}
	return (size_t)(at - text);
}

bool tc_name_demangle(const char *symbol, struct tc_buf *out)
{
	TC_AUTO_FREE char *bare = NULL, *demangled = NULL;
	const char *name;
	size_t word;

	/* A version or a clone's suffix stays as it is. */
	if (!tc_starts_with(symbol, "_Z") || !(bare = strndup(symbol, strcspn(symbol, "@."))) ||
	    !(demangled = tc_demangle(bare)))
		return false;
	/* Only a template's name carries a result type. */
	name = demangled;
	while (strchr(name, '<') && !tc_starts_with(bare, "_ZT") &&
	       (word = tc_name_length(name, " (")) && name[word] == ' ')
		name += word + 1;
	tc_buf_printf(out, "%s%s", name, symbol + strlen(bare));
	return true;
}

static bool equal_but_for_spaces(const char *typed, const char *name, size_t length)
{
	for (const char *end = name + length;; typed++, name++) {
		typed += strspn(typed, " ");
		while (name < end && *name == ' ')
			name++;
		if (name == end || *typed != *name)
			return name == end && !*typed;
	}
}

static bool matches_part(const char *typed, const char *name, size_t length)
{
	TC_AUTO_FREE char *part = NULL;

	if (!tc_name_is_pattern(typed))
		return equal_but_for_spaces(typed, name, length);
	part = strndup(name, length);
	return part && fnmatch(typed, part, 0) == 0;
}

/* The length of NAME without the version that new programs get. */
static size_t unversioned_length(const char *name)
{
	const char *version = strstr(name, "@@");

	return version ? (size_t)(version - name) : strlen(name);
}

static bool matches_demangled(const char *typed, const char *symbol)
{
	TC_AUTO_BUF struct tc_buf demangled = { 0 };
	const char *name;

	if (!tc_name_demangle(symbol, &demangled))
		return false;
	name = tc_buf_text(&demangled);
	if (matches_part(typed, name, demangled.size) ||
	    matches_part(typed, name, unversioned_length(name)))
		return true;
	/* Without parameters, and then without template arguments and ABI tags as well. */
	for (const char *const *stops = (const char *const[]){ "(", "(<[", NULL }; *stops;
	     stops++) {
		const size_t length = tc_name_length(name, *stops);

		if (!strchr(symbol, '.') && !strstr(name + length, ")::") &&
		    (name[length] == '(' || !strstr(name + length, ">::")) &&
		    matches_part(typed, name, length))
			return true;
	}
	return false;
}

bool tc_name_matches(const char *typed, const char *symbol)
{
	if (symbol[0] == '_' && symbol[1] == 'Z' && matches_demangled(typed, symbol))
		return true;
	if (typed[0] != symbol[0] && !strchr("*?[", typed[0]))
		return false;
	return strcmp(typed, symbol) == 0 ||
	       matches_part(typed, symbol, unversioned_length(symbol));
}

static const char *skip_dots(const char *path)
{
	while (tc_starts_with(path, "./") || tc_starts_with(path, "../"))
		path = strchr(path, '/') + 1;
	return path;
}

bool tc_paths_match(const char *a, const char *b)
{
	const char *a_end, *b_end;

	a = skip_dots(a);
	b = skip_dots(b);
	a_end = a + strlen(a);
	b_end = b + strlen(b);
	while (a_end > a && b_end > b && a_end[-1] == b_end[-1])
		a_end--, b_end--;
	if (a_end == a)
		return b_end == b || b_end[-1] == '/';
	return b_end == b && a_end[-1] == '/';
}
