#include "import/text/slice.h"

/* Fewer hex digits than this could be a function's name. */
#define SHORTEST_BARE_ADDRESS 8

struct tc_slice tc_take_word(struct tc_slice *slice)
{
	const char *start = slice->at;

	while (tc_is_word_character(tc_slice_first(*slice)))
		slice->at++;
	return (struct tc_slice){ start, slice->at };
}

bool tc_take_decimal(struct tc_slice *slice, uint64_t *value)
{
	const char *at = slice->at;
	uint64_t number = 0;

	for (; at != slice->end && tc_is_digit(*at); at++)
		if (__builtin_mul_overflow(number, 10, &number) ||
		    __builtin_add_overflow(number, *at - '0', &number))
			return false;
	if (at == slice->at)
		return false;
	slice->at = at;
	*value = number;
	return true;
}

bool tc_take_signed(struct tc_slice *slice, uint64_t *value)
{
	struct tc_slice rest = *slice;
	const bool is_negative = tc_take_text(&rest, "-");
	uint64_t number;

	if (!tc_take_decimal(&rest, &number) || (is_negative && number > UINT64_C(1) << 63))
		return false;
	*value = is_negative ? -number : number;
	*slice = rest;
	return true;
}

static int hex_digit(char c)
{
	if (tc_is_digit(c))
		return c - '0';
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

bool tc_take_hex(struct tc_slice *slice, uint64_t *value)
{
	struct tc_slice rest = *slice;
	uint64_t number = 0;

	tc_take_text(&rest, "0x");
	if (hex_digit(tc_slice_first(rest)) < 0)
		return false;
	for (int digit; (digit = hex_digit(tc_slice_first(rest))) >= 0; rest.at++) {
		if (number >> 60)
			return false;
		number = number << 4 | (uint64_t)digit;
	}
	*slice = rest;
	*value = number;
	return true;
}

bool tc_take_fixed(struct tc_slice *slice, unsigned places, uint64_t *value, bool *has_point)
{
	struct tc_slice rest = *slice;
	uint64_t number;

	if (!tc_take_decimal(&rest, &number))
		return false;
	*has_point = tc_take_text(&rest, ".");
	for (unsigned i = 0; i < places; i++) {
		const bool is_given = *has_point && tc_is_digit(tc_slice_first(rest));

		if (__builtin_mul_overflow(number, 10, &number) ||
		    __builtin_add_overflow(number, is_given ? *rest.at++ - '0' : 0, &number))
			return false;
	}
	*slice = rest;
	*value = number;
	return true;
}

static void take_module(struct tc_slice *slice, struct tc_named_place *place)
{
	struct tc_slice rest = *slice, module;

	if (!tc_take_text(&rest, " ["))
		return;
	module = tc_take_word(&rest);
	if (!tc_take_text(&rest, "]"))
		return;
	place->module = module.at;
	place->module_size = tc_slice_size(module);
	*slice = rest;
}

/* OPENING, a hexadecimal number and CLOSING, or nothing. */
static bool take_hex_between(struct tc_slice *slice, const char *opening, uint64_t *value,
			     const char *closing)
{
	struct tc_slice rest = *slice;

	if (!tc_take_text(&rest, opening) || !tc_take_hex(&rest, value) ||
	    !tc_take_text(&rest, closing))
		return false;
	*slice = rest;
	return true;
}

bool tc_take_symbol(struct tc_slice *slice, struct tc_text_symbol *symbol)
{
	struct tc_named_place *place = &symbol->place;
	struct tc_slice name = { slice->at }, digits;
	uint64_t ignored;

	*symbol = (struct tc_text_symbol){ 0 };
	while (tc_slice_size(tc_take_word(slice)) && tc_take_text(slice, "."))
		;
	name.end = slice->at;
	digits = name;
	if (!tc_slice_size(name))
		return false;
	if (!tc_take_hex(&digits, &symbol->address) || tc_slice_size(digits) ||
	    (!tc_is_digit(*name.at) && tc_slice_size(name) < SHORTEST_BARE_ADDRESS))
		*symbol = (struct tc_text_symbol){ { name.at, .name_size = tc_slice_size(name) } };
	/* The hrtimer plugin puts the offset after a slash. */
	if (take_hex_between(slice, "+", &place->offset, ""))
		take_hex_between(slice, "/", &place->size, "");
	else
		take_hex_between(slice, "/0x", &place->offset, "");
	take_module(slice, place);
	take_hex_between(slice, " <", &ignored, ">");
	return true;
}
