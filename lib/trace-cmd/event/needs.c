#include "event/needs.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Enumerators are in capitals, or else are several words; the exceptions are listed. */
bool tc_may_be_enumerator(const char *name, size_t size)
{
	static const char *const others[] = { "REC",	      "NULL",	       "__",
					      "vmemmap_base", "memstart_addr", "_stext" };

	for (size_t i = 0; i < TC_COUNT(others); i++)
		if (tc_starts_with(name, others[i]) && (size == strlen(others[i]) || !others[i][2]))
			return *name == '_' && size > 2 && isupper((unsigned char)name[2]) &&
			       !tc_starts_with(name, "__UNIQUE_ID");
	if (size > 2 && tc_starts_with(name + size - 2, "_t"))
		return false;
	return isupper((unsigned char)*name) || memchr(name, '_', size);
}

static const char *skip_quoted(const char *text)
{
	const char quote = *text++;

	while (*text && *text != quote)
		text += 1 + (*text == '\\' && text[1]);
	return text + (*text != '\0');
}

/* Passes over members, calls, tags, and the fields that helpers name. */
static bool has_enumerator(const char *text)
{
	const char *previous = "";

	while (*text) {
		const size_t size = strspn(text, NAME_CHARACTERS);
		const bool is_member = *text == '.' || tc_starts_with(text, "->");

		if (*text == '"' || *text == '\'') {
			text = skip_quoted(text);
		} else if (!size) {
			previous = is_member ? "." : previous;
			text++;
		} else if (*previous == '.' || tc_starts_with(previous, "__get_") ||
			   tc_starts_with(previous, "struct ") || text[size] == '(' ||
			   !tc_may_be_enumerator(text, size)) {
			previous = text;
			text += size;
		} else {
			return true;
		}
	}
	return false;
}

static bool prints_symbols(const char *text)
{
	static const char *const signs[] = { "__get_stacktrace", "REC->__probe_ip",
					     "REC->__probe_ret_ip", "_stext" };

	for (const char *at = text; (at = strchr(at, '%'));) {
		at += 1 + strspn(at + 1, "-0123456789.*");
		if (at[0] == 'p' && at[1] && strchr("SsBFf", at[1]))
			return true;
	}
	for (size_t i = 0; i < TC_COUNT(signs); i++)
		if (strstr(text, signs[i]))
			return true;
	return false;
}

unsigned int tc_format_needs(const char *format_text)
{
	const char *print = strstr(format_text, "\nprint fmt:");

	if (!print)
		return 0;
	return (prints_symbols(print) ? TC_NEEDS_SYMBOLS : 0U) |
	       (has_enumerator(print) ? TC_NEEDS_BTF : 0U);
}
