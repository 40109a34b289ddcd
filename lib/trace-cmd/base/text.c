#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#define LONGEST_WORD 96

bool tc_parse_unsigned(const char *text, int base, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && !*end && !errno;
}

bool tc_parse_signed(const char *text, int base, int64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoll(text, &end, base);
	return end != text && !*end && !errno;
}

bool tc_parse_seconds(const char *text, uint64_t *nanoseconds)
{
	uint64_t value = 0, unit = TC_NS_PER_SECOND;
	bool point = false, digits = false;

	for (; *text; text++) {
		if (*text == '.' && !point) {
			point = true;
			continue;
		}
		if (!isdigit((unsigned char)*text) || unit == 1 ||
		    __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *text - '0', &value))
			return false;
		digits = true;
		if (point)
			unit /= 10;
	}
	return digits && !__builtin_mul_overflow(value, unit, nanoseconds);
}

struct tc_seconds tc_seconds(uint64_t nanoseconds)
{
	const uint64_t microseconds = (nanoseconds + TC_NS_PER_US / 2) / TC_NS_PER_US;
	struct tc_seconds seconds;

	snprintf(seconds.text, sizeof(seconds.text), "%" PRIu64 ".%06" PRIu64,
		 microseconds / 1000000, microseconds % 1000000);
	return seconds;
}

/* The size of the well-formed UTF-8 character that starts TEXT, or 0. SIZE is at least 1. */
static size_t utf8_size(const char *text, size_t size)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t lead = (uint8_t)*text;
	const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	uint32_t point = lead & (0x7fU >> length);

	if (lead < 0x80)
		return 1;
	if (lead < 0xc2 || lead > 0xf4 || length > size)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (text[i] & 0x3f);
	}
	if (point < smallest[length] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
		return 0;
	return length;
}

static bool is_control(const uint8_t *character)
{
	if (character[0] == 0xc2)
		return character[1] < 0xa0; /* C1, which some terminals obey */
	return (*character < ' ' && *character != '\t' && *character != '\n') || *character == 0x7f;
}

void tc_add_printable(struct tc_buf *out, const char *text, size_t size)
{
	size_t copied = 0;

	for (size_t at = 0; at < size;) {
		const size_t length = utf8_size(text + at, size - at);

		if (length && !is_control((const uint8_t *)text + at)) {
			at += length;
			continue;
		}
		tc_buf_add(out, text + copied, at - copied);
		tc_buf_printf(out, "\\x%02x", (uint8_t)text[at]);
		copied = ++at;
	}
	tc_buf_add(out, text + copied, size - copied);
}

void tc_make_printable(struct tc_buf *text)
{
	TC_AUTO_BUF struct tc_buf raw = *text;

	*text = (struct tc_buf){ .failed = raw.failed };
	tc_add_printable(text, tc_buf_text(&raw), raw.size);
}

void tc_add_shell_word(struct tc_buf *out, const char *word)
{
	bool plain = *word;

	for (const char *c = word; *c; c++)
		plain &= isalnum((unsigned char)*c) || strchr("%+,-./:=@_", *c);
	tc_buf_add_text(out, plain ? " " : " '");
	for (; *word; word++) {
		if (*word == '\'')
			tc_buf_add_text(out, "'\\'");
		tc_buf_add_char(out, *word);
	}
	tc_buf_add_text(out, plain ? "" : "'");
}

/* Edits between two words, ignoring letter case; a swap of neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
	size_t rows[3][LONGEST_WORD + 1] = { 0 };

	for (size_t i = 0; i <= a_size; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b_size; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = TC_MIN(TC_MIN(above[j], row[j - 1]) + 1,
					above[j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = TC_MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_size % 3][b_size];
}

void tc_suggestion_offer(struct tc_suggestion *suggestion, const char *word)
{
	const size_t typed_size = strlen(suggestion->typed), word_size = strlen(word);
	size_t distance;

	if (typed_size > LONGEST_WORD || word_size > LONGEST_WORD)
		return;
	distance = edit_distance(suggestion->typed, typed_size, word, word_size);
	if (distance <= 1 + typed_size / 4 &&
	    (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = word;
		suggestion->distance = distance;
	}
}
