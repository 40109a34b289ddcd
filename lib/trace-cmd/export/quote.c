#include "export/quote.h"

#include <ctype.h>

/* Appends the cleaned text, with each character of SPECIAL replaced by its own of SPELLINGS. */
static void add_escaped(struct tc_buf *out, struct tc_bytes text, const char *special,
			const char *const *spellings)
{
	TC_AUTO_BUF struct tc_buf scratch = { 0 };

	text = tc_clean_text(text, &scratch);
	for (uint32_t i = 0; i < text.size; i++) {
		const char *found = strchr(special, text.data[i]);

		if (found)
			tc_buf_add_text(out, spellings[found - special]);
		else
			tc_buf_add_char(out, (char)text.data[i]);
	}
	out->failed |= scratch.failed;
}

static const char *const json_spellings[] = { "\\\"", "\\\\", "\\n", "\\t", "\\u003c" };

void tc_quote_json(struct tc_buf *out, struct tc_bytes text)
{
	tc_buf_add_char(out, '"');
	if (TC_LIKELY(tc_is_plain_text(text, '"', '\\')))
		tc_buf_add(out, text.data, text.size);
	else
		add_escaped(out, text, "\"\\\n\t", json_spellings);
	tc_buf_add_char(out, '"');
}

void tc_quote_script(struct tc_buf *out, struct tc_bytes text)
{
	tc_buf_add_char(out, '"');
	add_escaped(out, text, "\"\\\n\t<", json_spellings);
	tc_buf_add_char(out, '"');
}

/* The size of the one of WORDS that TEXT starts with, or 0. */
static uint32_t prefix_size(struct tc_bytes text, const char *const *words)
{
	for (; *words; words++)
		if (strlen(*words) <= text.size && memcmp(text.data, *words, strlen(*words)) == 0)
			return (uint32_t)strlen(*words);
	return 0;
}

/* Some spreadsheets trim a cell first, and some take the full-width signs for the usual ones. */
static bool could_be_formula(struct tc_bytes text)
{
	static const char *const blanks[] = { " ", "\t", "\n", "\u00a0", "\u3000", NULL };
	static const char *const signs[] = { "=",      "+",	 "-",	   "@", "\uff1d",
					     "\uff0b", "\uff0d", "\uff20", NULL };

	for (uint32_t size; (size = prefix_size(text, blanks));)
		text = (struct tc_bytes){ text.data + size, text.size - size };
	return prefix_size(text, signs);
}

void tc_quote_csv(struct tc_buf *out, struct tc_bytes text)
{
	static const char *const spellings[] = { "\"\"" };
	const uint8_t first = text.size ? text.data[0] : 'a';

	tc_buf_add_char(out, '"');
	/* A leading ' is doubled too, so that a reader can always take one off. */
	if (!isalnum(first) && (first == '\t' || first == '\'' || could_be_formula(text)))
		tc_buf_add_char(out, '\'');
	if (TC_LIKELY(tc_is_plain_text(text, '"', '"')))
		tc_buf_add(out, text.data, text.size);
	else
		add_escaped(out, text, "\"", spellings);
	tc_buf_add_char(out, '"');
}

void tc_quote_markup(struct tc_buf *out, struct tc_bytes text)
{
	static const char *const spellings[] = {
		"&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "\\n"
	};
	static const char noncharacter[] = "\xef\xbf";
	const size_t start = out->size;

	add_escaped(out, text, "&<>\"'\n", spellings);
	/* XML forbids U+FFFE and U+FFFF; U+FFFD, the replacement character, is their neighbour. */
	for (size_t i = start; i + 3 <= out->size; i++)
		if (memcmp(out->data + i, noncharacter, 2) == 0 &&
		    (uint8_t)out->data[i + 2] >= 0xbe)
			out->data[i + 2] = (char)0xbd;
}
