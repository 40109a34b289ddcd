/* The number writers against printf. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>

#include "render/number.h"

#include <cmocka.h>

static void check(uint64_t value, unsigned int width)
{
	struct tc_buf got TC_AUTO_BUF = { 0 };
	char wanted[160];

	tc_add_unsigned(&got, value);
	tc_add_signed(&got, (int64_t)value);
	tc_add_hex(&got, value);
	tc_add_hex_padded(&got, value, width);
	tc_add_unsigned_padded(&got, value, width, '0');
	tc_add_unsigned_padded(&got, value, width, ' ');
	snprintf(wanted, sizeof(wanted),
		 "%" PRIu64 "%" PRId64 "%" PRIx64 "%0*" PRIx64 "%0*" PRIu64 "%*" PRIu64, value,
		 (int64_t)value, value, (int)width, value, (int)width, value, (int)width, value);
	assert_string_equal(tc_buf_text(&got), wanted);
}

static void edges_match_printf(void **state TC_UNUSED)
{
	for (unsigned int width = 0; width <= 16; width++) {
		for (uint64_t ten = 1, i = 0; i < 20; i++, ten *= 10) {
			check(ten - 1, width);
			check(ten, width);
			check(-ten, width);
		}
		for (unsigned int bit = 0; bit < 64; bit++) {
			check((UINT64_C(1) << bit) - 1, width);
			check(UINT64_C(1) << bit, width);
		}
	}
}

static void random_values_match_printf(void **state TC_UNUSED)
{
	uint64_t seed = 1;

	for (unsigned int i = 0; i < 50000; i++) {
		seed = seed * UINT64_C(6364136223846793005) + 1442695040888963407;
		check(seed >> i % 64, i % 17);
		check(i, i % 17);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(edges_match_printf),
		cmocka_unit_test(random_values_match_printf),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
