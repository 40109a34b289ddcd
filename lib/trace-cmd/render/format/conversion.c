#include "render/format/conversion.h"

#include <ctype.h>

#include "render/number.h"

static const char *read_flags(const char *text, struct conversion *how)
{
	for (;; text++) {
		if (*text == '-')
			how->left = true;
		else if (*text == '+')
			how->plus = true;
		else if (*text == ' ')
			how->space = true;
		else if (*text == '#')
			how->alternate = true;
		else if (*text == '0')
			how->zero = true;
		else
			return text;
	}
}

static const char *read_amount(const char *text, int32_t *amount, bool *star)
{
	*star = *text == '*';
	if (!isdigit((unsigned char)*text))
		return text + *star;
	for (*amount = 0; isdigit((unsigned char)*text); text++)
		*amount = TC_MIN(*amount * 10 + (*text - '0'), MOST_WIDTH);
	return text;
}

static const char *read_size(const char *text, uint8_t long_size, uint8_t *size)
{
	const bool doubled = text[0] && text[1] == text[0];

	switch (*text) {
	case 'h':
		*size = doubled ? 1 : 2;
		return text + 1 + doubled;
	case 'l':
		*size = doubled ? 8 : long_size;
		return text + 1 + doubled;
	case 'L':
		*size = 8;
		return text + 1;
	case 'z':
	case 'Z':
	case 't':
		*size = long_size;
		return text + 1;
	default:
		*size = 4;
		return text;
	}
}

const char *tc_fmt_read_conversion(const char *text, uint8_t long_size, struct conversion *how)
{
	*how = (struct conversion){ .width = NOT_GIVEN, .precision = NOT_GIVEN };
	text = read_amount(read_flags(text, how), &how->width, &how->star_width);
	if (*text == '.')
		text = read_amount(text + 1, &how->precision, &how->star_precision);
	text = read_size(text, long_size, &how->size);
	how->letter = *text++;
	if (!how->letter || !strchr("diuxXocsp%", how->letter))
		return NULL;
	if (how->letter == 'c')
		how->size = 1;
	if (how->letter != 'p')
		return text;

	how->size = long_size;
	for (size_t i = 0; isalnum((unsigned char)*text); text++)
		if (i < sizeof(how->extension) - 1)
			how->extension[i++] = *text;
	return text;
}

void tc_fmt_set_width(struct conversion *how, int32_t width)
{
	how->left |= width < 0;
	how->width = (int32_t)TC_MIN(llabs(width), MOST_WIDTH);
}

void tc_fmt_set_precision(struct conversion *how, int32_t precision)
{
	how->precision = TC_MAX(precision, 0);
}

static char *put_digits(char *digits, char letter, uint64_t value)
{
	char *end;

	if (letter == 'o') {
		end = digits + (66 - __builtin_clzll(value | 1)) / 3;
		for (char *at = end; at > digits; value >>= 3)
			*--at = (char)('0' + (value & 7));
		return end;
	}
	if (letter != 'x' && letter != 'X')
		return tc_put_unsigned(digits, value);
	end = tc_put_hex(digits, value);
	for (char *at = digits; letter == 'X' && at < end; at++)
		*at = (char)toupper(*at);
	return end;
}

/* Unlike C, the kernel writes "0x" before a zero too. */
static const char *prefix_of(const struct conversion *how, uint64_t value)
{
	if (conversion_is_signed(how))
		return (int64_t)value < 0 ? "-" : how->plus ? "+" : how->space ? " " : "";
	if (!how->alternate || how->letter == 'u')
		return "";
	if (how->letter == 'o' || (how->bare_zero && !value))
		return value ? "0" : "";
	return how->letter == 'x' ? "0x" : "0X";
}

static void pad(struct tc_buf *out, char fill, int32_t count)
{
	if (count > 0)
		tc_buf_fill(out, fill, (size_t)count);
}

/* Unlike C, the kernel pads with zeros even beside a precision, and always writes one digit. */
void tc_fmt_add_integer(struct tc_buf *out, const struct conversion *how, uint64_t value)
{
	char digits[TC_NUMBER_ROOM];
	const char *prefix;
	int32_t count, zeros, spare;

	if (conversion_is_signed(how))
		value = (uint64_t)tc_sign_extend(value, how->size);
	else
		value &= UINT64_MAX >> (64 - 8 * how->size);
	prefix = prefix_of(how, value);
	count = (int32_t)(put_digits(digits, how->letter, *prefix == '-' ? -value : value) -
			  digits);
	zeros = TC_MAX(TC_MIN(how->precision, MOST_WIDTH) - count, 0);
	spare = TC_MAX(how->width - (int32_t)strlen(prefix) - zeros - count, 0);

	pad(out, ' ', how->left || how->zero ? 0 : spare);
	tc_buf_add_text(out, prefix);
	pad(out, '0', zeros + (how->zero && !how->left ? spare : 0));
	tc_buf_add(out, digits, (size_t)count);
	pad(out, ' ', how->left ? spare : 0);
}

void tc_fmt_fit_text(struct tc_buf *out, size_t start, const struct conversion *how)
{
	const size_t width = (size_t)how->width;
	char *end;

	if (how->precision != NOT_GIVEN)
		out->size = TC_MIN(out->size, start + (size_t)how->precision);
	if (how->width == NOT_GIVEN || !(end = tc_buf_reserve(out, width)))
		return;
	tc_buf_commit(out, how->left ? tc_align_left(out->data + start, end, width)
				     : tc_align_right(out->data + start, end, width, ' '));
}
