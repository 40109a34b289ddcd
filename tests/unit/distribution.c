/* Percentiles against those of the sorted amounts. */
#include <setjmp.h>
#include <stdarg.h>

#include "analysis/distribution.h"

#include <cmocka.h>

#define MOST_AMOUNTS (3 * TC_RECENT_AMOUNTS + 2)

static int compare(const void *a, const void *b)
{
	const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static void check(const struct tc_distribution *distribution, uint64_t *amounts, size_t count)
{
	static const unsigned permilles[] = { 1, 250, 500, 900, 990, 1000 };

	qsort(amounts, count, sizeof(*amounts), compare);
	for (size_t i = 0; i < TC_COUNT(permilles); i++) {
		const uint64_t wanted = amounts[(count * permilles[i] + 999) / 1000 - 1];
		const uint64_t got = tc_distribution_permille(distribution, permilles[i]);

		assert_in_range(TC_MAX(got, wanted) - TC_MIN(got, wanted), 0, wanted / 64);
	}
}

static void percentiles_are_near_after_each_amount(void **state TC_UNUSED)
{
	uint64_t amounts[MOST_AMOUNTS], seed = 1;

	for (unsigned spread = 1; spread <= 64; spread *= 2) {
		struct tc_distribution distribution = { 0 };

		assert_int_equal(tc_distribution_permille(&distribution, 500), 0);
		for (size_t count = 0; count < MOST_AMOUNTS; count++) {
			seed = seed * UINT64_C(6364136223846793005) + 1442695040888963407;
			amounts[count] = seed >> (seed >> 20) % spread;
			assert_true(tc_distribution_add(&distribution, amounts[count], count));
			check(&distribution, amounts, count + 1);
		}
		tc_distribution_free(&distribution);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_near_after_each_amount),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
