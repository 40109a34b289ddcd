#include "export/quote.h"

#include "base/text.h"

/* Whether every byte is printable ASCII, and none is A or B. */
static inline bool is_plain(struct tc_bytes text, uint8_t a, uint8_t b)
{
	bool plain = true;

	for (uint32_t i = 0; i < text.size; i++)
		plain &= ((uint8_t)(text.data[i] - ' ') < 0x7f - ' ') & (text.data[i] != a) &
			 (text.data[i] != b);
	return plain;
}

struct tc_bytes tc_clean_text(struct tc_bytes text, struct tc_buf *scratch)
{
	if (TC_LIKELY(is_plain(text, 0, 0)))
		return text;
	scratch->size = 0;
	tc_add_printable(scratch, (const char *)text.data, text.size);
	return (struct tc_bytes){ (const uint8_t *)tc_buf_text(scratch), (uint32_t)scratch->size };
}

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
	if (TC_LIKELY(is_plain(text, '"', '\\')))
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

void tc_quote_csv(struct tc_buf *out, struct tc_bytes text)
{
	static const char *const spellings[] = { "\"\"" };
	const uint8_t first = text.size ? text.data[0] : 0;

	tc_buf_add_char(out, '"');
	/* A leading ' is doubled too, so that a reader can always take one off. */
	if (first == '=' || first == '+' || first == '-' || first == '@' || first == '\t' ||
	    first == '\'')
		tc_buf_add_char(out, '\'');
	if (TC_LIKELY(is_plain(text, '"', '"')))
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
