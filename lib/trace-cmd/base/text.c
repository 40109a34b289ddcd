#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#define LONGEST_WORD 96
#define DIGITS "0123456789"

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

/* The length of the decimal number, with or without a fraction, that starts TEXT; 0 if none does.
 */
static size_t decimal_length(const char *text)
{
	const size_t whole = strspn(text, DIGITS);
	const size_t places = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;

	return whole + places ? whole + (text[whole] == '.') + places : 0;
}

/* Multiplies that number by UNIT, rounding down. False if the product does not fit. */
static bool scale_decimal(const char *text, uint64_t unit, uint64_t *value)
{
	const size_t whole = strspn(text, DIGITS);
	uint64_t fraction = 0;

	for (size_t i = decimal_length(text); i > whole + 1; i--)
		fraction = (fraction + (uint64_t)(text[i - 1] - '0') * unit) / 10;
	*value = 0;
	for (size_t i = 0; i < whole; i++)
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, text[i] - '0', value))
			return false;
	return !__builtin_mul_overflow(*value, unit, value) &&
	       !__builtin_add_overflow(*value, fraction, value);
}

bool tc_parse_seconds(const char *text, uint64_t *nanoseconds)
{
	const size_t length = decimal_length(text);

	return length && !text[length] && length <= strspn(text, DIGITS) + strlen(".123456789") &&
	       scale_decimal(text, TC_NS_PER_SECOND, nanoseconds);
}

struct unit {
	uint64_t size;
	const char *names[6];
};

/* The size of the unit that the first LENGTH bytes of TEXT name, or 0. An empty row ends UNITS. */
static uint64_t find_unit(const struct unit *units, const char *text, size_t length)
{
	for (; units->size; units++)
		for (const char *const *name = units->names; *name; name++)
			if (strlen(*name) == length && strncasecmp(text, *name, length) == 0)
				return units->size;
	return 0;
}

/* Adds up one or more numbers, each with its unit, as in "1h30m". A lone one may go without. */
static bool parse_quantity(const char *text, const struct unit *units, uint64_t bare_unit,
			   uint64_t *total)
{
	if (*text && !text[decimal_length(text)])
		return scale_decimal(text, bare_unit, total);
	*total = 0;
	do {
		const size_t digits = decimal_length(text);
		const char *name = text + digits + strspn(text + digits, " ");
		const size_t length = strcspn(name, DIGITS ". ");
		const uint64_t unit = find_unit(units, name, length);
		uint64_t term;

		if (!digits || !unit || !scale_decimal(text, unit, &term) ||
		    __builtin_add_overflow(*total, term, total))
			return false;
		text = name + length + strspn(name + length, " ");
	} while (*text);
	return true;
}

bool tc_parse_size(const char *text, uint64_t bare_unit, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ 1, { "b" } },
		{ TC_KIB, { "k", "kb", "kib" } },
		{ TC_MIB, { "m", "mb", "mib" } },
		{ TC_GIB, { "g", "gb", "gib" } },
		{ 1024 * TC_GIB, { "t", "tb", "tib" } },
		{ 0 },
	};

	return parse_quantity(text, units, bare_unit, bytes);
}

bool tc_parse_duration(const char *text, uint64_t bare_unit, uint64_t *nanoseconds)
{
	static const struct unit units[] = {
		{ 1, { "ns", "nsec" } },
		{ TC_NS_PER_US, { "us", "usec", "\u00b5s", "\u03bcs" } },
		{ TC_NS_PER_MS, { "ms", "msec" } },
		{ TC_NS_PER_SECOND, { "s", "sec", "second", "seconds" } },
		{ 60 * TC_NS_PER_SECOND, { "m", "min", "minute", "minutes" } },
		{ 3600 * TC_NS_PER_SECOND, { "h", "hour", "hours" } },
		{ 86400 * TC_NS_PER_SECOND, { "d", "day", "days" } },
		{ 0 },
	};

	return parse_quantity(text, units, bare_unit, nanoseconds);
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
static size_t decode_utf8(const char *text, size_t size, uint32_t *point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t lead = (uint8_t)*text;
	const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	*point = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc2 || lead > 0xf4 || length > size)
		return 0;
	*point &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (text[i] & 0x3f);
	}
	if (*point < smallest[length] || *point > 0x10ffff ||
	    (*point >= 0xd800 && *point <= 0xdfff))
		return 0;
	return length;
}

/*
 * Characters that steer a terminal, reorder the line or show as nothing: the C0 and C1 controls,
 * the line and paragraph separators, the annotation marks, and Unicode's default ignorable code
 * points. Of those, U+FE00 to U+FE0F pass: they only choose the shape of the character before.
 */
static bool is_hidden(uint32_t point)
{
	static const struct {
		uint32_t first, last;
	} ranges[] = {
		{ 0, 0x08 },	      { 0x0b, 0x1f },	    { 0x7f, 0x9f },
		{ 0xad, 0xad },	      { 0x34f, 0x34f },	    { 0x61c, 0x61c },
		{ 0x115f, 0x1160 },   { 0x17b4, 0x17b5 },   { 0x180b, 0x180f },
		{ 0x200b, 0x200f },   { 0x2028, 0x202e },   { 0x2060, 0x206f },
		{ 0x3164, 0x3164 },   { 0xfeff, 0xfeff },   { 0xffa0, 0xffa0 },
		{ 0xfff0, 0xfffb },   { 0x1bca0, 0x1bca3 }, { 0x1d173, 0x1d17a },
		{ 0xe0000, 0xe0fff },
	};

	if (TC_LIKELY(point >= ' ' && point <= '~'))
		return false;
	for (size_t i = 0; i < TC_COUNT(ranges) && point >= ranges[i].first; i++)
		if (point <= ranges[i].last)
			return true;
	return false;
}

void tc_add_printable(struct tc_buf *out, const char *text, size_t size)
{
	size_t copied = 0;

	for (size_t at = 0; at < size;) {
		uint32_t point;
		const size_t length = decode_utf8(text + at, size - at, &point);

		if (length && !is_hidden(point)) {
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
