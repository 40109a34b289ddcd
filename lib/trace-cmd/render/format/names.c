/* Numbers by name: __print_flags and __print_symbolic. What has no name appears in hexadecimal. */
#include "render/format/run.h"
#include "render/number.h"

size_t tc_fmt_names_room(const struct node *node)
{
	size_t longest = 0;

	for (uint32_t i = 0; i < node->names.count; i++)
		longest = TC_MAX(longest, node->names.items[i].text.size);
	return (longest + node->names.separator.size) *
		       (node->op == OP_FLAGS ? node->names.count + 1 : 1) +
	       TC_NUMBER_ROOM + COPY_SIZE;
}

static char *put_number(char *at, uint64_t value)
{
	return tc_put_hex(mempcpy(at, "0x", 2), value);
}

void tc_fmt_fill_sieves(const struct node *node)
{
	for (uint32_t i = 0; i < node->names.count; i++) {
		for (unsigned int cell = 0; cell < 8 * 16; cell++) {
			const unsigned int place = cell / 16, digit = cell % 16;
			const uint64_t wanted = node->names.items[i].value >> 4 * place & 15;

			if (node->op == OP_FLAGS ? (digit & wanted) == wanted : digit == wanted)
				node->names.sieves[i / 64].items[place][digit] |= UINT64_C(1)
										  << i % 64;
		}
	}
}

/* Which of the 64 items from FIRST are worth a look. */
static inline uint64_t sift(const struct names *names, uint32_t first, uint64_t value)
{
	const struct sieve *sieve = &names->sieves[first / 64];
	uint64_t items = UINT64_MAX;

#pragma GCC unroll 8
	for (unsigned int place = 0; place < 8; place++)
		items &= sieve->items[place][value >> 4 * place & 15];
	return items;
}

static char *put_flags(char *at, const char *constants, const struct names *names, uint64_t value)
{
	struct text separator = { 0 };

	for (uint32_t first = 0; first < names->count; first += 64) {
		for (uint64_t left = sift(names, first, value); left && value; left &= left - 1) {
			const struct name *name =
				&names->items[first + (uint32_t)__builtin_ctzll(left)];

			if (name->value & ~value)
				continue;
			value &= ~name->value;
			at = put_text(put_text(at, constants, separator), constants, name->text);
			separator = names->separator;
		}
	}
	return value ? put_number(put_text(at, constants, separator), value) : at;
}

static char *put_symbolic(char *at, const char *constants, const struct names *names,
			  uint64_t value)
{
	for (uint32_t first = 0; first < names->count; first += 64) {
		for (uint64_t left = sift(names, first, value); left; left &= left - 1) {
			const struct name *name =
				&names->items[first + (uint32_t)__builtin_ctzll(left)];

			if (name->value == value)
				return name->text.size ? put_text(at, constants, name->text)
						       : put_number(at, value);
		}
	}
	return put_number(at, value);
}

char *tc_fmt_put_names(char *at, const char *constants, const struct node *node, uint64_t value)
{
	if (node->op == OP_FLAGS)
		return put_flags(at, constants, &node->names, value);
	return put_symbolic(at, constants, &node->names, value);
}
