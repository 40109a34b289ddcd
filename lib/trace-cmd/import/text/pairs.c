#include "import/text/pairs.h"

#include <limits.h>

#define LONGEST_NAME 63
#define POINTER_DIGITS 16
/* A longer number with a leading zero is octal or hexadecimal. */
#define LONGEST_PADDED_DECIMAL 3
/* So many decimal digits are hardly ever a hexadecimal number. */
#define TELLING_DIGITS 14
#define WHOLE_TEXT "text"

/* The ways in which a value can be read. */
enum {
	AS_SIGNED = 1 << 0,
	AS_UNSIGNED = 1 << 1,
	AS_POINTER = 1 << 2, /* hexadecimal, even without 0x */
	AS_EITHER = 1 << 3,  /* it is the same number in both bases */
};

/* Older kernels print a system call's arguments in hexadecimal without 0x, and newer in decimal. */
enum {
	BASE_16 = 1 << 0,
	BASE_10 = 1 << 1,
};

struct tc_text_column {
	char name[LONGEST_NAME + 1];
	uint64_t lines, last_line; /* how many have it, and the latest that did */
	unsigned readings;	   /* those that fit all of them */
};

struct pair {
	struct tc_slice name, value;
};

/* Finds the next name, and leaves TEXT at its value. */
static bool find_name(const struct tc_text_pairs *pairs, struct tc_slice *text,
		      struct tc_slice *name)
{
	static const char before_names[] = " \t,;([{";

	for (bool may_start = true; text->at != text->end;) {
		*name = tc_take_word(text);
		if (name->at == name->end)
			may_start = memchr(before_names, *text->at++, sizeof(before_names) - 1);
		else if (may_start && !tc_is_digit(*name->at) &&
			 tc_slice_size(*name) <= LONGEST_NAME &&
			 tc_take_text(text, pairs->of_system_call ? ": " : "="))
			return true;
	}
	return false;
}

static void drop_unpaired(struct tc_slice *value, const char *opening, const char *closing)
{
	if (!tc_slice_find(*value, opening))
		tc_take_ending(value, closing);
	tc_take_ending(value, opening);
	*value = tc_slice_trim(*value);
}

/* The option `fields` prints a number twice, and only the second has its sign: "0xffffffff (-1)".
 */
static struct tc_slice second_spelling(struct tc_slice value)
{
	struct tc_slice rest = value, digits;
	uint64_t number;

	if (!tc_take_text(&rest, "0x") || !tc_take_hex(&rest, &number) ||
	    !tc_take_text(&rest, " (") || !tc_take_ending(&rest, ")"))
		return value;
	digits = rest;
	return tc_take_signed(&rest, &number) && rest.at == rest.end ? digits : value;
}

/* A value can hold blanks, as a task's name does, so it runs up to the next name. */
static bool next_pair(const struct tc_text_pairs *pairs, struct tc_slice *text, struct pair *pair)
{
	struct tc_slice rest, next;
	const char *quote;

	if (!find_name(pairs, text, &pair->name))
		return false;
	rest = *text;
	if (tc_take_text(&rest, "\"") && (quote = tc_slice_find(rest, "\""))) {
		pair->value = (struct tc_slice){ rest.at, quote };
		text->at = quote + 1;
		return true;
	}
	rest = *text;
	tc_take_word(&rest);
	pair->value =
		(struct tc_slice){ text->at, find_name(pairs, &rest, &next) ? next.at : text->end };
	text->at = pair->value.end;
	pair->value = tc_slice_trim(pair->value);
	if (!tc_take_ending(&pair->value, ",") && !tc_take_ending(&pair->value, ";"))
		tc_take_ending(&pair->value, " ==>");
	drop_unpaired(&pair->value, "(", ")");
	drop_unpaired(&pair->value, "[", "]");
	pair->value = second_spelling(pair->value);
	return true;
}

/* A unit or a meaning may follow: "5 [ns]", "2 (ENOENT)". */
static bool ends_number(struct tc_slice rest)
{
	return rest.at == rest.end || tc_take_text(&rest, " [") || tc_take_text(&rest, " (") ||
	       tc_take_text(&rest, " \"");
}

static unsigned readings_of(struct tc_text_pairs *pairs, struct tc_slice value)
{
	const bool says_hex = tc_slice_size(value) > 2 && memcmp(value.at, "0x", 2) == 0;
	const char first = tc_slice_first(value);
	struct tc_slice hex = value, decimal = value;
	uint64_t number = 0;
	const bool is_hex = tc_take_hex(&hex, &number) && ends_number(hex);
	const ptrdiff_t digits = hex.at - value.at;
	unsigned readings = 0;

	if (tc_slice_is(value, "(nil)") || (is_hex && (says_hex || (digits == 1 && number < 10))))
		return AS_EITHER | AS_UNSIGNED | AS_POINTER | (number <= INT64_MAX ? AS_SIGNED : 0);
	if (is_hex && (pairs->of_system_call || digits == POINTER_DIGITS))
		readings = AS_POINTER;
	if (!tc_take_signed(&decimal, &number) || !ends_number(decimal)) {
		pairs->bases |= is_hex && pairs->of_system_call ? BASE_16 : 0;
		return readings;
	}
	if (first == '0' && digits > LONGEST_PADDED_DECIMAL)
		return pairs->of_system_call ? 0 : readings;
	pairs->bases |= pairs->of_system_call && digits >= TELLING_DIGITS ? BASE_10 : 0;
	return readings | (first == '-' ? AS_SIGNED : AS_UNSIGNED) |
	       (number <= INT64_MAX ? AS_SIGNED : 0);
}

static unsigned readings_in_base(unsigned readings, unsigned bases)
{
	if (readings & AS_EITHER)
		return readings;
	if (bases & BASE_16)
		return readings & AS_POINTER;
	return bases ? readings & ~(unsigned)AS_POINTER : 0;
}

static struct tc_text_column *column_named(const struct tc_text_pairs *pairs, struct tc_slice name)
{
	for (size_t i = 0; i < pairs->columns.count; i++)
		if (pairs->columns.items[i].name[0] == *name.at &&
		    tc_slice_is(name, pairs->columns.items[i].name))
			return &pairs->columns.items[i];
	return NULL;
}

static bool is_reserved(struct tc_slice name)
{
	return tc_slice_is(name, WHOLE_TEXT) || tc_take_text(&name, "common_");
}

bool tc_text_pairs_study(struct tc_text_pairs *pairs, struct tc_slice body)
{
	pairs->lines++;
	for (struct pair pair; next_pair(pairs, &body, &pair);) {
		struct tc_text_column *column = column_named(pairs, pair.name);

		if (!column && pairs->columns.count < TC_MOST_PAIRS && !is_reserved(pair.name)) {
			if (!(column = TC_PUSH(&pairs->columns)))
				return false;
			memcpy(column->name, pair.name.at, tc_slice_size(pair.name));
			column->readings = UINT_MAX;
		}
		if (column && column->last_line != pairs->lines) {
			column->last_line = pairs->lines;
			column->lines++;
			column->readings &= readings_of(pairs, pair.value);
		}
	}
	return true;
}

const struct tc_format *tc_text_pairs_define(struct tc_text_pairs *pairs, unsigned bases,
					     const char *system, const char *event, uint16_t id,
					     struct tc_import *import)
{
	struct tc_field_plan fields[TC_MOST_PAIRS + 1];
	const size_t count = pairs->columns.count;

	for (size_t i = 0; i < count; i++) {
		struct tc_text_column *column = &pairs->columns.items[i];
		bool is_signed;

		if (pairs->of_system_call)
			column->readings = readings_in_base(column->readings, bases);
		/* No number can say that a line had none. An empty string does. */
		if (column->lines < pairs->lines)
			column->readings = 0;
		is_signed = column->readings & AS_SIGNED;
		fields[i] = column->readings ? (struct tc_field_plan){ column->name,
								       is_signed ? "s64" : "u64", 8,
								       is_signed }
					     : (struct tc_field_plan)TC_STRING_FIELD(column->name);
	}
	fields[count] = (struct tc_field_plan)TC_STRING_FIELD(WHOLE_TEXT);
	return tc_import_define(import, system,
				&(struct tc_format_plan){ event, id, fields, count + 1,
							  "\"%s\", __get_str(" WHOLE_TEXT ")" });
}

static struct tc_field_value value_of(const struct tc_text_column *column, struct tc_slice text)
{
	struct tc_field_value value = { 0, text.at, tc_slice_size(text) };

	if (column->readings == AS_POINTER || tc_take_text(&text, "0x"))
		tc_take_hex(&text, &value.number);
	else
		tc_take_signed(&text, &value.number);
	return value;
}

void tc_text_pairs_read(const struct tc_text_pairs *pairs, struct tc_slice body,
			struct tc_field_value values[static TC_MOST_PAIRS + 1])
{
	memset(values, 0, pairs->columns.count * sizeof(*values));
	values[pairs->columns.count] = (struct tc_field_value){ 0, body.at, tc_slice_size(body) };
	for (struct pair pair; next_pair(pairs, &body, &pair);) {
		const struct tc_text_column *column = column_named(pairs, pair.name);

		if (column && !values[column - pairs->columns.items].bytes)
			values[column - pairs->columns.items] = value_of(column, pair.value);
	}
}

void tc_text_pairs_free(struct tc_text_pairs *pairs)
{
	free(pairs->columns.items);
	*pairs = (struct tc_text_pairs){ 0 };
}
